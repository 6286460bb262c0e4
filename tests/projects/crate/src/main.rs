unsafe extern "C" {
    safe fn compute(x: i32) -> i32;
}

fn main() {
    println!("{}", compute(14));
}
