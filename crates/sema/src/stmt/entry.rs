//! Jumps into the scope of an object that has an initialiser [stmt.dcl].

use crate::prelude::*;
use base::HashMap;

/// The objects in scope at each jump and label.
#[derive(Default)]
struct Scopes {
    live: Vec<VariableId>,
    /// How many were live at the innermost switch.
    at_switch: usize,
    /// Those that have only a plain initialiser. nvcc lets a switch jump past these.
    plain: base::HashSet<VariableId>,
    labels: HashMap<Name, Vec<VariableId>>,
    gotos: Vec<(Name, Vec<VariableId>, Pos)>,
    bypassed: Option<(VariableId, Pos)>,
    switch: Pos,
    /// The plain ones that a switch does jump past.
    skipped: Vec<(VariableId, Pos)>,
}

pub(super) fn check(tu: &mut Tu, body: &[Stmt]) -> Sem<()> {
    let mut scopes = Scopes::default();
    scopes.block(tu, body);
    for &(variable, pos) in &scopes.skipped {
        warning!(
            Warning::SkippedInitializer,
            tu,
            pos,
            "this switch jumps past the initialisation of {}; add braces",
            variable
        );
    }
    let by_goto = scopes.gotos.iter().find_map(|(label, live, pos)| {
        scopes.labels.get(label)?.iter().find(|variable| !live.contains(variable)).map(|&variable| (variable, *pos))
    });
    match scopes.bypassed.or(by_goto) {
        Some((variable, pos)) => fail!(tu, pos, "the jump bypasses the initialisation of {}", variable),
        None => Ok(()),
    }
}

impl Scopes {
    fn block<'s>(&mut self, tu: &Tu, statements: impl IntoIterator<Item = &'s Stmt<'s>>) {
        let outer = self.live.len();
        statements.into_iter().for_each(|statement| self.statement(tu, statement));
        self.live.truncate(outer);
    }

    fn statement(&mut self, tu: &Tu, statement: &Stmt) {
        match statement.kind {
            StmtKind::Declare(id) => {
                let cxx::Variable { storage, initializer, .. } = tu.variables[id];
                let is_constructed = initializer.is_some_and(|value| matches!(value.kind, ExprKind::Construct { .. }));
                let is_initialized = initializer.is_some_and(|value| !matches!(value.kind, ExprKind::Uninitialized));
                if is_initialized && storage == cxx::Storage::Automatic {
                    self.live.push(id);
                    self.plain.extend((!is_constructed).then_some(id));
                }
            }
            StmtKind::Block(statements) => self.block(tu, statements),
            StmtKind::If(_, then, otherwise) => self.block(tu, otherwise.into_iter().chain([then])),
            StmtKind::Loop(repeated) => self.block(tu, [repeated.body]),
            StmtKind::Switch { body, .. } => {
                let outer = (self.at_switch, self.switch);
                (self.at_switch, self.switch) = (self.live.len(), statement.pos);
                self.block(tu, [body]);
                (self.at_switch, self.switch) = outer;
            }
            StmtKind::Case(_) | StmtKind::Default => {
                let constructed = self.live[self.at_switch..].iter().find(|id| !self.plain.contains(id));
                self.bypassed = self.bypassed.or(constructed.map(|&id| (id, statement.pos)));
                self.skipped.extend(
                    self.live.get(self.at_switch).filter(|id| self.plain.contains(id)).map(|&id| (id, self.switch)),
                );
            }
            StmtKind::Label(name) => _ = self.labels.insert(name, self.live.clone()),
            StmtKind::Goto(name) => self.gotos.push((name, self.live.clone(), statement.pos)),
            _ => {}
        }
    }
}
