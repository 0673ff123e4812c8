//! The built `paddock` following and starting stand-in agents in real tmux.

/// Runs each named `fn(&Bench) -> Result<()>` for every engine, with hooks and without.
macro_rules! for_every_engine {
    ($($claim:ident),* $(,)?) => {$(
        mod $claim {
            for_every_engine!(@cases $claim: claude, codex, opencode, pi);
        }
    )*};
    (@cases $claim:ident: $($engine:ident),*) => {$(
        mod $engine {
            use $crate::bench::{Bench, Hooks};

            #[test]
            fn with_hooks() -> anyhow::Result<()> {
                Bench::run(stringify!($engine), Hooks::Installed, super::super::$claim)
            }

            #[test]
            fn without_hooks() -> anyhow::Result<()> {
                Bench::run(stringify!($engine), Hooks::Absent, super::super::$claim)
            }
        }
    )*};
}

mod bench;
mod desk;
mod discovery;
mod launching;
mod relaunching;
mod replay;
mod states;
mod stream;
