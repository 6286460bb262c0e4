//! Recognises a lambda, and reads its captures.

use super::{Captured, Lambda, Meaning, Walker};
use crate::rewrite::site;
use crate::view::span;
use base::{HostCompilerFamily, sym};
use syntax::crossing::Capture;
use syntax::{Pos, TokenKind};

impl Walker<'_, '_> {
    /// The parts of the lambda that starts at `open`, if one does, and its parameter lists.
    fn lambda_at(&self, open: Pos) -> Option<(Lambda, Option<Pos>, Option<Pos>)> {
        let view = self.view;
        let previous = view.token(open - 1);
        let follows_operand = !matches!(previous.kind, TokenKind::Punctuator | TokenKind::Keyword)
            || matches!(previous.text, sym::R_BRACKET | sym::OPERATOR | sym::DELETE | sym::THIS | sym::AUTO)
            || crate::view::is_fundamental_type(previous.text);
        if follows_operand || view.text(open + 1) == sym::L_BRACKET || previous.text == sym::L_BRACKET {
            return None;
        }
        let mut pos = view.after_attributes(view.after(open));
        let template = (view.text(pos) == sym::LT).then_some(pos);
        if template.is_some() {
            pos = view.after_attributes(view.after_angles(pos)?);
        }
        let parameters = (view.text(pos) == sym::L_PAREN).then_some(pos);
        pos = parameters.map_or(pos, |open| view.after(open));
        let (mut return_type, parameters_end) = (None, pos);
        while view.text(pos) != sym::L_BRACE {
            pos = match view.text(pos) {
                sym::ARROW => *return_type.insert(pos + 1),
                sym::NOEXCEPT | sym::THROW if view.text(pos + 1) == sym::L_PAREN => view.after(pos + 1),
                sym::MUTABLE | sym::CONSTEXPR | sym::CONSTEVAL | sym::NOEXCEPT | sym::STATIC => pos + 1,
                sym::REQUIRES => view.find(span(pos, view.tokens.end), sym::L_BRACE)?,
                _ if view.after_attributes(pos) > pos => view.after_attributes(pos),
                _ if return_type == Some(pos) => view.declarator(view.after_specifiers(pos)?).pos,
                _ => return None,
            };
        }
        let head = span(view.after(open), pos);
        let attribute = |name| view.attributes(head).find(|&pos| view.text(pos) == name);
        let has_return_type = return_type.is_some_and(|start| (start..pos).all(|at| view.text(at) != sym::AUTO));
        let mut written = parameters.into_iter().flat_map(|open| view.outermost(view.inside(open)));
        let is_plain = template.is_none() && !written.any(|pos| matches!(view.text(pos), sym::AUTO | sym::ASSIGN));
        let (device, is_host) = (attribute(sym::DEVICE), attribute(sym::HOST).is_some());
        let ends_specifiers = |&pos: &Pos| matches!(view.text(pos), sym::ARROW | sym::REQUIRES);
        let attribute_place = parameters.map(|_| match self.rewritten.options.family {
            HostCompilerFamily::Clang => parameters_end,
            HostCompilerFamily::Gcc => view.outermost(span(parameters_end, pos)).find(ends_specifiers).unwrap_or(pos),
        });
        Some((
            Lambda {
                open,
                attribute_place,
                body: span(pos, view.after(pos)),
                device,
                is_host,
                has_return_type,
                is_plain,
            },
            template,
            parameters,
        ))
    }

    pub(super) fn lambda(&mut self, open: Pos) -> Option<Pos> {
        let view = self.view;
        let (lambda, template, parameters) = self.lambda_at(open)?;
        let (default, captures) = self.captures(open);
        let is_inside_device = self.frames.iter().any(|frame| frame.runs_on_device);
        let frame = self.new_frame(default, captures, lambda.device.is_some());
        self.scoped(|this| {
            for capture in frame.captures.iter().filter(|capture| capture.initializer.is_some()) {
                this.declare(capture.name, Meaning::PLAIN_VARIABLE, capture.is_pack);
            }
            this.frames.push(frame);
            template.inspect(|&open| this.declare_template_parameters(open));
            parameters.inspect(|&open| this.declare_parameters(open));
            this.expression(span(parameters.map_or(view.after(open), |open| view.after(open)), lambda.body.start));
            this.statements(view.inside(lambda.body.start));
            let frame = this.frames.pop().expect("the frame was pushed above");
            this.locals.truncate(frame.outer_locals);
            if !is_inside_device && (lambda.device.is_some() || this.wraps_all) {
                site::wrap_lambda(this, &frame, &lambda);
            }
        });
        Some(lambda.body.end)
    }

    fn captures(&mut self, open: Pos) -> (Capture, Vec<Captured>) {
        let view = self.view;
        let (mut default, mut captures) = (Capture::None, Vec::new());
        for written in view.split(view.inside(open)) {
            let first = view.text(written.start);
            let mode = if matches!(first, sym::AMP | sym::THIS) { Capture::Reference } else { Capture::Copy };
            let Some(name) = written.range().find(|&pos| view.is_identifier(pos) || view.text(pos) == sym::THIS) else {
                default = mode;
                continue;
            };
            let initializer = match view.text(name + 1) {
                sym::ASSIGN => Some(span(name + 2, written.end)),
                sym::L_PAREN | sym::L_BRACE => Some(view.inside(name + 1)),
                _ => None,
            };
            self.expression(initializer.unwrap_or(written));
            let is_pack = view.before(name) == sym::ELLIPSIS || view.text(name + 1) == sym::ELLIPSIS;
            captures.push(Captured { name: view.text(name), mode, written, initializer, is_pack });
        }
        (default, captures)
    }
}
