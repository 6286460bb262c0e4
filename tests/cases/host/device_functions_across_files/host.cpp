int twice(int x) { return x + 1; }
int on_host() { return twice(2); }
