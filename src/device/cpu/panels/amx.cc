#ifdef __x86_64__

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "device/cpu/panels/x86_kernels.h"

// Intel's tile registers hold 16 lines each: a chunk of 16 rows, a chunk of a panel, or 16 x 16
// sums. Tiles 0 to 3 are the sums of 32 rows and two panels, 4 and 5 the rows, and 6 and 7 the
// panels. This is assembly, since GCC's intrinsics do not declare the memory that they touch.

namespace jebena {
namespace {

constexpr Index kAmxRows = 16;

struct alignas(64) TileShapes {
  std::uint8_t palette = 1;
  std::uint8_t reserved[15] = {};
  std::uint16_t bytes_per_row[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  std::uint8_t num_rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};
static_assert(sizeof(TileShapes) == 64);

template <int kTile>
JEBENA_INLINE void LoadTile(const std::uint32_t *lines) {
  asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(lines), "r"(Index{64}), "i"(kTile) : "memory");
}

// NOLINTBEGIN(readability-non-const-parameter): the instruction writes to them.
template <int kTile>
JEBENA_INLINE void StoreTile(std::uint32_t *sums) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(sums), "r"(4 * kSumsStride), "i"(kTile)
               : "memory");
}
// NOLINTEND(readability-non-const-parameter)

template <bool kIsInt8, int kSums, int kRows, int kPanel>
JEBENA_INLINE void AddTileProduct() {
  if constexpr (kIsInt8) {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(kSums), "i"(kRows), "i"(kPanel));
  } else {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(kSums), "i"(kRows), "i"(kPanel));
  }
}

template <bool kIsInt8>
void MultiplyWithAmx(const PanelProduct &product) {
  static_assert(kMaxPanelRows % (2 * kAmxRows) == 0);
  const PackedRows rows = product.rows;
  static constexpr TileShapes kShapes;
  asm volatile("ldtilecfg %0" ::"m"(kShapes));
  product.ForEachStrip(2, [&](const Strip &strip, Lookahead ahead, std::uint32_t *sums) {
    const std::uint32_t *left = product.Panel(strip.first_panel);
    const std::uint32_t *right = product.Panel(strip.first_panel + strip.num_panels - 1);
    ahead.SpreadOver(DivideRoundingUp(rows.num_rows, 2 * kAmxRows) * rows.NumChunks());
    for (Index row = 0; row < rows.num_rows; row += 2 * kAmxRows) {
      const bool has_lower_half = row + kAmxRows < rows.num_rows;
      asm volatile("tilezero %tmm0\n\ttilezero %tmm1\n\ttilezero %tmm2\n\ttilezero %tmm3");
      for (Index chunk = 0; chunk < rows.NumChunks(); ++chunk) {
        ahead.Step();
        LoadTile<4>(rows.Line(row, chunk));
        LoadTile<6>(left + chunk * kLineWords * kPanelCols);
        AddTileProduct<kIsInt8, 0, 4, 6>();
        LoadTile<7>(right + chunk * kLineWords * kPanelCols);
        AddTileProduct<kIsInt8, 1, 4, 7>();
        if (!has_lower_half) continue;
        LoadTile<5>(rows.Line(row + kAmxRows, chunk));
        AddTileProduct<kIsInt8, 2, 5, 6>();
        AddTileProduct<kIsInt8, 3, 5, 7>();
      }
      std::uint32_t *upper = sums + row * kSumsStride, *lower = upper + kAmxRows * kSumsStride;
      StoreTile<0>(upper);
      StoreTile<1>(upper + kPanelCols);
      StoreTile<2>(lower);
      StoreTile<3>(lower + kPanelCols);
    }
  });
  asm volatile("tilerelease");
}

bool AskForAmx() {
  constexpr unsigned kBfloat16TilesAndInt8 = 1U << 22 | 1U << 24 | 1U << 25;
  constexpr int kRequestPermission = 0x1023, kTileData = 18;  // See Linux's xstate.rst.
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
         (edx & kBfloat16TilesAndInt8) == kBfloat16TilesAndInt8 &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

}  // namespace

bool CanUseAmx() {
  static const bool can = AskForAmx();
  return can;
}

void MultiplyInt8WithAmx(const PanelProduct &product) { MultiplyWithAmx<true>(product); }
void MultiplyBfloat16WithAmx(const PanelProduct &product) { MultiplyWithAmx<false>(product); }

}  // namespace jebena

#endif
