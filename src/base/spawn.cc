#include "base/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

namespace jebena {

int Spawn(SpawnOptions options, int *process) {
  std::vector<char *> arguments, variables;
  arguments.reserve(options.arguments.size() + 1);
  for (std::string &argument : options.arguments) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  variables.reserve(options.variables.size());
  for (std::string &variable : options.variables) variables.push_back(variable.data());
  for (char **variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    variables.push_back(*variable);
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int descriptor, int stream) {
    if (descriptor >= 0) posix_spawn_file_actions_adddup2(&actions, descriptor, stream);
  };
  redirect(options.input, STDIN_FILENO);
  redirect(options.output, STDOUT_FILENO);
  redirect(options.errors, STDERR_FILENO);
  if (options.input == SpawnOptions::kEmptyInput)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.has_own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(process, arguments.front(), &actions, &attributes,
                                 arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace jebena
