namespace registry {
inline int& count() {
  static int value;
  return value;
}
inline bool add() { return ++count(); }
template <class T> struct Registered {
  static bool done;
  Registered() { (void)done; }
};
template <class T> bool Registered<T>::done = add();
}
