inline int constructed = 0;

struct Library {
  enum Kind { define };
  static const int size = 2;
  typedef int Size;
  template <class... Arguments> Library(Arguments...) { ++constructed; }
};
struct Options { typedef int define; };
template <class T> struct Traits { static const int value = 1; typedef T type; };
enum class Mode { fast };
namespace types { struct item; struct low {}; template <int, int> struct high; }
const int item = 3, low = 1, high = 2;

// Each of these constructs a Library.
static const Library by_enumerator(Library::define, "demo");
static const Library by_member(Library::size);
static const Library by_instance(Traits<int>::value);
static const Library by_scoped_enumerator(Mode::fast);
static const Library by_namesake(item);
static const Library by_product(item * low);
static const Library by_mask(item & low);
static const Library by_comparisons(low < high, item > low);
static const Library by_cast(int(item + 1));
static const Library by_later_argument(int(item), Library::size);
static const Library by_braces(types::low{});
static const Library by_decltype(decltype(item)(1));
static const Library (in_parentheses)(Library::size), function(Library::Size), after_function(::item);
struct Owner { static Library member; static const int item = 0; typedef int low; };
Library Owner::member(item);
template <class T> struct Holder { static Library member; enum { Options }; };
template <class T> Library Holder<T>::member(Options);
template <> Library Holder<char>::member(Library::size);
template <class T> Library of_type(Traits<T>::value);
const int expected = 18;

// None of these does.
Library of_alias(Options::define);
Library of_instance(Traits<int>::type);
Library of_cast(int(item));
Library of_temporary(types::low());
namespace types { Library of_namesake(item * low); Library of_template(high<1, 2> low); }
template <class T> Library of_dependent(typename Traits<T>::type);
