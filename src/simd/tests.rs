thread_local! { pub static FORCED_LEVEL: std::cell::Cell<Option<fearless_simd::Level>> = const { std::cell::Cell::new(None) }; }
