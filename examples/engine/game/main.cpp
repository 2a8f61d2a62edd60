// Build with: c++ -std=c++17 -O2 -o game/blast game/main.cpp
#include "players.hpp"
#include "serve.hpp"

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty()) {
    serve();
  } else if (arguments.size() == 3 && arguments[0] == "logs") {
    std::istringstream players(arguments[2]);
    write_logs(arguments[1], read_number(players, "PLAYERS", 1, 1000000));
  } else {
    throw std::runtime_error(
        "blast                       speaks levelcast's protocol\n"
        "blast logs FOLDER PLAYERS   logs synthetic players on FOLDER/levels");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
