//! What flags and pragmas have asked for.

use super::{FAMILIES, Peer, Tier, Warning};
use crate::Severity;

/// What one of nvcc's flags or pragmas asks for a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Suppress,
    Warn,
    /// Even under `-w`.
    Error,
}

impl Action {
    /// By the word after `diag_`.
    pub fn named(word: &str) -> Option<Action> {
        match word {
            "suppress" | "remark" => Some(Action::Suppress),
            "warn" | "warning" | "once" => Some(Action::Warn),
            "error" => Some(Action::Error),
            _ => None,
        }
    }
}

/// Which of the warnings that are shown become errors. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promotion {
    #[default]
    None,
    /// `-Werror all-warnings`: those that would stop the build under nvcc.
    Nvcc,
    /// `-Werror`
    NvccAndClang,
    /// `-Werror=every-warning`
    Every,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Setting {
    is_on: Option<bool>,
    is_error: Option<bool>,
    /// It was asked for in a way that nvcc obeys too.
    is_nvccs: bool,
}

#[derive(Clone, Debug)]
pub struct Policy {
    /// `-w`
    pub is_silent: bool,
    pub promotion: Promotion,
    tier: Tier,
    settings: [Setting; Warning::ALL.len()],
}

impl Default for Policy {
    fn default() -> Self {
        let settings = [Setting::default(); Warning::ALL.len()];
        Policy { is_silent: false, promotion: Promotion::None, tier: Tier::Default, settings }
    }
}

impl Policy {
    /// `None` if the warning is not to be shown.
    pub fn severity(&self, warning: Warning) -> Option<Severity> {
        let (row, Setting { is_on, is_error, is_nvccs }) = (warning.row(), self.settings[warning as usize]);
        let promoted_from = match row.peer {
            _ if is_nvccs => Promotion::Nvcc,
            Peer::Nvcc => Promotion::Nvcc,
            Peer::Clang => Promotion::NvccAndClang,
            Peer::None => Promotion::Every,
        };
        let is_silenced = self.is_silent && !(is_nvccs && is_error == Some(true));
        let severity =
            if is_error.unwrap_or(self.promotion >= promoted_from) { Severity::Error } else { Severity::Warning };
        (is_on.unwrap_or(row.tier <= self.tier) && !is_silenced).then_some(severity)
    }

    /// Obeys what follows `-W`: `NAME`, `no-NAME`, `error=NAME`, `no-error=NAME`, `all` or `extra`. Tells whether the
    /// flag may be for the host compiler too.
    pub fn obey_flag(&mut self, flag: &str) -> bool {
        let (is_set, rest) = flag.strip_prefix("no-").map_or((true, flag), |rest| (false, rest));
        let (is_about_errors, name) = rest.strip_prefix("error=").map_or((false, rest), |name| (true, name));
        let tier = [("all", Tier::All), ("extra", Tier::Extra)].into_iter().find(|&(word, _)| word == name);
        if let Some((_, tier)) = tier.filter(|_| is_set) {
            self.tier = self.tier.max(tier);
        }
        let mut is_for_host = true;
        for family in FAMILIES.iter().filter(|family| family.names().any(|known| known == name)) {
            is_for_host &= family.is_of_cxx || family.name() != name;
            for &member in family.members {
                let setting = &mut self.settings[member as usize];
                if is_about_errors {
                    setting.is_error = Some(is_set);
                }
                if is_set || !is_about_errors {
                    setting.is_on = Some(is_set);
                }
            }
        }
        is_for_host
    }

    /// Whoever silences one of nvcc's numbers does not want to hear of the like mistakes that nvcc misses.
    pub fn obey_nvcc(&mut self, warning: Warning, action: Action) {
        let asked = |is_error| Setting { is_on: Some(true), is_error, is_nvccs: true };
        match action {
            Action::Suppress => with_its_like(warning).for_each(|index| self.settings[index].is_on = Some(false)),
            Action::Warn => self.settings[warning as usize] = asked(None),
            Action::Error => self.settings[warning as usize] = asked(Some(true)),
        }
    }

    /// Undoes what pragmas have asked for the warning.
    pub fn restore(&mut self, warning: Warning, by_flags: &Policy) {
        with_its_like(warning).for_each(|index| self.settings[index] = by_flags.settings[index]);
    }
}

fn with_its_like(warning: Warning) -> impl Iterator<Item = usize> {
    let like = warning.family().members.iter().filter(move |&&like| like == warning || like.number().is_none());
    like.map(|&like| like as usize)
}
