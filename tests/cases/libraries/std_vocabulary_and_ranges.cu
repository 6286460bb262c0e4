// flags: -std=c++20
// expect: run
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <chrono>
#include <compare>
#include <concepts>
#include <cstdio>
#include <functional>
#include <memory>
#include <numbers>
#include <numeric>
#include <optional>
#include <ranges>
#include <source_location>
#include <span>
#include <string_view>
#include <tuple>
#include <variant>

#define CHECK(...) if (!(__VA_ARGS__)) *failed_line = __LINE__

template <class... Cases> struct Overloaded : Cases... { using Cases::operator()...; };

struct Version {
    int major, minor;
    auto operator<=>(const Version &) const = default;
};

__device__ unsigned line_of(std::source_location here = std::source_location::current()) { return here.line(); }

__global__ void vocabulary(int *failed_line, int three) {
    std::optional<std::pair<int, float>> maybe;
    CHECK(!maybe && maybe.emplace(three, 1.5f).first == 3 && maybe > std::nullopt);
    std::variant<std::monostate, int, Version> either = Version{three, 1};
    CHECK(std::visit(Overloaded{[](Version v) { return v.major; }, [](auto) { return -1; }}, either) == 3);
    either = three;
    CHECK(std::get<int>(either) == 3 && either.index() == 1);
    auto [first, second, third] = std::tuple_cat(std::make_tuple(three), std::pair{2.0, 'c'});
    CHECK(first == 3 && second == 2 && third == 'c' && std::apply(std::plus{}, std::tuple{three, 4}) == 7);
    CHECK(Version{three, 1} < Version{3, 2} && std::invoke(&Version::minor, Version{0, three}) == 3);
    CHECK(std::bind_front(std::minus{}, 10)(three) == 7 && std::bind(std::minus{}, std::placeholders::_1, 1)(three) == 2);
    auto owned = std::make_unique<Version>(three, 0);
    CHECK(std::exchange(owned->major, 0) == 3);
    CHECK(line_of() == __LINE__);
}

__global__ void sequences(int *failed_line, int three) {
    std::array numbers{5, three, 8, 1, 9, 2};
    std::span tail = std::span(numbers).subspan(1);
    CHECK(std::accumulate(tail.begin(), tail.end(), 0) == 23);
    std::ranges::sort(numbers, std::greater{});
    CHECK(numbers[0] == 9 && std::ranges::is_sorted(numbers | std::views::reverse));
    int sum = 0;
    for (int square : std::views::iota(1) | std::views::filter([](int n) { return n % 2; }) |
                          std::views::transform([](int n) { return n * n; }) | std::views::take(three))
        sum += square;
    CHECK(sum == 35 && *std::ranges::max_element(numbers, {}, std::negate{}) == 1);
    std::string_view text = "one two three";
    CHECK(text.substr(three + 1).starts_with("two") && text.find('t') == 4 && text.rfind("e") == 12);
    CHECK(std::ranges::distance(text | std::views::split(' ')) == 3);
}

__global__ void numbers(int *failed_line, int three) {
    using namespace std::chrono_literals;
    CHECK(std::bit_cast<unsigned>(float(three)) == 0x40400000 && std::popcount(7u * three) == 3 && std::bit_ceil(1u * three) == 4);
    CHECK(std::chrono::duration_cast<std::chrono::seconds>(three * 1min + 1500ms) == 181s);
    CHECK(std::bitset<70>(three).flip(69).count() == 3 && std::gcd(12, 3 * three) == 3 && std::midpoint(three, 8) == 5);
    CHECK(std::numbers::pi_v<float> > three && std::clamp(10, 0, three) == 3);
}

int main() {
#ifdef __CUDACC_DEBUG__
    // Sorting is recursive, and its unoptimised frames overflow the default of 1 KiB.
    cudaDeviceSetLimit(cudaLimitStackSize, 16384);
#endif
    int *failed_line;
    cudaMallocManaged(&failed_line, sizeof *failed_line);
    *failed_line = 0;
    vocabulary<<<1, 1>>>(failed_line, 3);
    sequences<<<1, 1>>>(failed_line, 3);
    numbers<<<1, 1>>>(failed_line, 3);
    if (cudaDeviceSynchronize() != cudaSuccess || *failed_line) return printf("line %d\n", *failed_line), 1;
    puts("ok");
}
