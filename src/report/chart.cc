#include "report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/axis.h"
#include "report/html.h"

// Positions are percentages of the plot. Only paths cannot take those, so they go into an inner SVG
// of 100 by 100 that is stretched over it.

namespace jebena {
namespace {

constexpr double kLeastDotSpacing = 1.6;  // Closer dots would hide the line.

struct Plot {
  Axis steps, values;

  double X(double step) const { return 100 * steps.Position(step); }
  double Y(double value) const { return 100 * (1 - values.Position(value)); }
};

std::string Grid(const Plot &plot) {
  std::string svg;
  for (const double tick : plot.values.Ticks()) {
    const double y = plot.Y(tick);
    svg += fmt::format("<line x2='100%' y1='{:.2f}%' y2='{:.2f}%'/>", y, y) +
           Element(fmt::format("text x='-6' y='{:.2f}%' dy='4' text-anchor='end'", y),
                   TickLabel(tick));
  }
  for (const double tick : plot.steps.Ticks()) {
    const double x = plot.X(tick);
    svg += fmt::format("<line x1='{:.2f}%' x2='{:.2f}%' y2='100%'/>", x, x) +
           Element(fmt::format("text x='{:.2f}%' y='100%' dy='17' text-anchor='middle'", x),
                   TickLabel(tick));
  }
  return svg + "<text x='50%' y='100%' dy='33' text-anchor='middle'>step</text>\n";
}

std::string ResumeLines(const Plot &plot, const std::vector<Index> &steps) {
  std::string svg;
  double previous = -1;
  for (const Index step : steps) {
    const double x = plot.X(step);
    if (x - previous < 1) continue;  // Closer ones would only darken the chart.
    svg += fmt::format("<line class='resumed' x1='{:.2f}%' x2='{:.2f}%' y2='100%'/>", x, x);
    previous = x;
  }
  return svg;
}

std::string CurveSvg(const Plot &plot, const std::vector<ChartPoint> &points) {
  const auto is_drawn = [&](Index i) {
    return i >= 0 && i < Size(points) && std::isfinite(points[i].value);
  };
  const bool is_dense =
      Size(points) > 1 && plot.X(points.back().step) - plot.X(points.front().step) <
                              kLeastDotSpacing * (Size(points) - 1);
  std::string path, dots;
  for (Index i = 0; i < Size(points); ++i) {
    if (!is_drawn(i)) continue;
    const double x = plot.X(points[i].step), y = plot.Y(points[i].value);
    path += fmt::format("{}{:.2f} {:.2f}", is_drawn(i - 1) ? 'L' : 'M', x, y);
    if (is_dense && (is_drawn(i - 1) || is_drawn(i + 1))) continue;
    dots += Element(
        fmt::format("circle cx='{:.2f}%' cy='{:.2f}%' r='3'", x, y),
        Element("title", fmt::format("step {:.0f}: {:.4g}", points[i].step, points[i].value)));
  }
  return Element("svg viewBox='0 0 100 100' preserveAspectRatio='none'",
                 "<path d='" + path + "'/>") +
         dots;
}

bool HasRing(const Curve &curve) {
  return curve.final_model && std::isfinite(curve.final_model->value);
}

std::string RingSvg(const Plot &plot, const ChartPoint &point) {
  return Element(fmt::format("circle class='final' cx='{:.2f}%' cy='{:.2f}%' r='6'",
                             plot.X(point.step), plot.Y(point.value)),
                 Element("title", fmt::format("final model: {:.4g}", point.value)));
}

std::string Legend(const std::vector<Curve> &curves) {
  std::string html;
  for (Index i = 0; i < Size(curves); ++i) {
    if (!curves[i].name.empty() && (!curves[i].points.empty() || HasRing(curves[i])))
      html += " " + ColourKey(i, curves[i].name);
  }
  return html;
}

}  // namespace

std::string ChartHtml(const Chart &chart, const StepRange &steps) {
  double low = std::numeric_limits<double>::infinity(), high = -low;
  const auto include = [&](const ChartPoint &point) {
    if (!std::isfinite(point.value)) return;
    low = std::min(low, point.value);
    high = std::max(high, point.value);
  };
  for (const Curve &curve : chart.curves) {
    for (const ChartPoint &point : curve.points) include(point);
    if (curve.final_model) include(*curve.final_model);
  }
  std::string caption = Element("b", Escaped(chart.title));
  if (low > high)
    return Element("figure", Element("figcaption", caption) + Note(Escaped(chart.if_empty)));

  const bool is_logarithmic = chart.scale == Scale::kLogIfWide && low > 0 && high >= 10 * low;
  const Plot plot{Axis::ForSteps(steps.first - 1, steps.last),
                  is_logarithmic ? Axis::Logarithmic(low, high) : Axis::Linear(low, high)};
  std::string svg = Grid(plot) + ResumeLines(plot, steps.resumed);
  for (Index i = 0; i < Size(chart.curves); ++i) {
    const Curve &curve = chart.curves[i];
    svg += Element(
        "g class='" + ColourClass(i) + "'",
        CurveSvg(plot, curve.points) + (HasRing(curve) ? RingSvg(plot, *curve.final_model) : ""));
  }
  if (is_logarithmic) caption += " " + Element("span class='note'", "log scale");
  const std::string tag =
      "svg width='100%' height='190' role='img' aria-label='" + Escaped(chart.title) + "'";
  return Element("figure", Element("figcaption", caption) +
                               Element("div class='plot'", Element(tag, svg)) +
                               Element("div class='legend'", Legend(chart.curves))) +
         "\n";
}

}  // namespace jebena
