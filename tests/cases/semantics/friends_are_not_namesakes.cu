// flags: -std=c++20
// expect: compiles
// A friend declaration names one function, template or class, not all that have its name.
#define SEES(...) requires { (__VA_ARGS__).secret; }

class Box;
template <class T> constexpr bool peek(T);
template <class T> constexpr bool peek(T, int);
template <class T> constexpr bool peek(T *);
template <class T, int N> constexpr bool only(T);
template <class T> constexpr bool plain(T);
template <class T> struct Reader;
template <class T> struct Tool { static constexpr bool read(T t); };
template <class T> struct Other { static constexpr bool read(T t) { return SEES(t); } };
struct Key;
namespace a {
template <class T> constexpr bool look(T t) { return SEES(t); }
template <class T> struct Pal { static constexpr bool sees = SEES(T{}); };
struct Door { template <class T> static constexpr bool sees = SEES(T{}); };
}

class Box {
    int secret = 0;
    template <class T> friend constexpr bool peek(T);
    template <class T> friend constexpr bool a::look(T);
    friend constexpr bool only<Box, 1>(Box);
    friend bool plain(Box);
    template <class> friend struct Reader;
    template <class> friend struct a::Pal;
    template <class T> friend constexpr bool Tool<T>::read(T);
    friend struct Key;
    friend struct a::Door;
    template <class T> friend auto signature(T t) -> decltype(t.secret);
};

template <class T> constexpr bool peek(T t) { return SEES(t); }
template <class T> constexpr bool peek(T t, int) { return SEES(t); }
template <class T> constexpr bool peek(T *t) { return SEES(*t); }
template <class T, int N> constexpr bool only(T t) { return SEES(t); }
template <class T> constexpr bool plain(T t) { return SEES(t); }
template <class T> struct Reader { static constexpr bool sees = SEES(T{}); };
template <class T> constexpr bool Tool<T>::read(T t) { return SEES(t); }
template <class T> struct Pal { static constexpr bool sees = SEES(T{}); };
struct Key { template <class T> static constexpr bool sees = SEES(T{}); };
struct Door { template <class T> static constexpr bool sees = SEES(T{}); };
namespace b {
template <class T> constexpr bool peek(T t) { return SEES(t); }
template <class T> constexpr bool look(T t) { return SEES(t); }
template <class T> struct Reader { static constexpr bool sees = SEES(T{}); };
struct Key { template <class T> static constexpr bool sees = SEES(T{}); };
template <class T> auto signature(T t) -> decltype(t.secret);
char signature(...);
}

static_assert(peek(Box{}) && !peek(Box{}, 0) && !peek((Box *)nullptr) && !b::peek(Box{}));
static_assert(a::look(Box{}) && !b::look(Box{}));
static_assert(only<Box, 1>(Box{}) && !only<Box, 2>(Box{}) && !plain<Box>(Box{}));
static_assert(Reader<Box>::sees && !b::Reader<Box>::sees && a::Pal<Box>::sees && !Pal<Box>::sees);
static_assert(Tool<Box>::read(Box{}) && !Other<Box>::read(Box{}));
static_assert(Key::sees<Box> && !b::Key::sees<Box> && a::Door::sees<Box> && !Door::sees<Box>);
static_assert(sizeof((b::signature)(Box{})) == 1);

// This declares `inner::Key`.
namespace inner { class Box { int secret = 0; friend struct Key; }; }
static_assert(!Key::sees<inner::Box>);
