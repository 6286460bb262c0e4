// about: host code that uses much of the standard library links and runs, whatever was pruned from its headers.
// flags: -std=c++20
// expect: run
#include <algorithm>
#include <any>
#include <bitset>
#include <charconv>
#include <chrono>
#include <complex>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <list>
#include <locale>
#include <memory_resource>
#include <numeric>
#include <optional>
#include <random>
#include <regex>
#include <set>
#include <shared_mutex>
#include <sstream>
#include <unordered_set>
#include <valarray>
#include <variant>

#define CHECK(...) do { if (!(__VA_ARGS__)) return std::cout << "line " << __LINE__ << '\n', 1; } while (0)

int main() {
  using namespace std::literals;
  CHECK(std::regex_replace("baa"s, std::regex("a+"), "c") == "bc");
  std::mt19937 engine;
  CHECK(engine() == 3499211612u && std::normal_distribution<>(0, 1)(engine) < 100);
  CHECK(std::any_cast<int>(std::any(3)) == 3 && std::bitset<70>("101").count() == 2);
  char digits[8];
  CHECK(std::to_chars(digits, digits + 8, 42).ptr == digits + 2);
  std::wostringstream wide;
  wide << std::setw(3) << 7 << std::complex<float>(1, 2) << std::quoted(L"q");
  CHECK(wide.str() == L"  7(1,2)\"q\"" && std::toupper('a', std::locale::classic()) == 'A');
  CHECK((std::filesystem::path("a") / "b.c").extension() == ".c" && !std::ifstream("/no/such/file"));
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::list<int> list({3, 1, 2}, &arena);
  list.sort();
  CHECK(std::ranges::equal(list, std::set{1, 2, 3}) && std::unordered_set{1, 1}.size() == 1);
  std::valarray<double> values = {1, 4};
  CHECK(std::sqrt(values * 4.0).sum() == 6 && std::deque{1} < std::deque{2});
  std::shared_mutex mutex;
  std::condition_variable_any signal;
  std::shared_lock lock(mutex);
  CHECK(!signal.wait_for(lock, 1ms, [] { return false; }) && std::async([] { return 5; }).get() == 5);
  CHECK(std::visit([](auto x) { return sizeof x; }, std::variant<char, long>(1L)) == 8 && std::optional(2) > 1);
  std::weak_ptr<int> weak = std::make_shared<int>(1);
  try {
    std::shared_ptr<int> expired(weak);
  } catch (const std::bad_weak_ptr&) {
    std::cout << "ok" << std::endl;
  }
}
