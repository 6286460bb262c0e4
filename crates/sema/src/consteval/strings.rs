//! The builtin functions on strings and memory.

use super::expression::referent;
use super::machine::{Machine, Run, refuse};
use super::value::{Place, Value};
use cxx::builtins::Text;
use cxx::*;

impl<'a> Machine<'_, 'a> {
    /// `None` if it is not constant.
    pub fn string_function(&mut self, function: Text, arguments: &'a [&'a Expr<'a>]) -> Run<Option<Value<'a>>> {
        Ok(Some(match (function, arguments) {
            (Text::Length, [text]) => {
                let text = self.pointer_argument(text)?;
                Value::Int(self.find_unit(text, 0, i128::MAX, true)?.map_or(0, |(index, _)| index))
            }
            (Text::Compare { is_string }, [left, right, count @ ..]) => {
                self.compare_units(left, right, count.first().copied(), is_string)?
            }
            (Text::Search { is_string, is_wide }, [text, unit, count @ ..]) => {
                let (text, unit) = (self.pointer_argument(text)?, self.int(unit)?);
                let limit = count.first().map_or(Ok(i128::MAX), |count| self.int(count))?;
                let found = self.find_unit(text, if is_wide { unit } else { unit & 0xff }, limit, is_string)?;
                found.map_or(Value::Null, |(_, place)| Value::Pointer(place))
            }
            (Text::Copy { is_wide, .. }, [to, from, count]) => {
                let (to, from, count) = (self.value(to)?, self.value(from)?, self.int(count)?);
                if count > 0 {
                    self.copy_elements(
                        referent(to.clone())?,
                        referent(from)?,
                        if is_wide { count * i128::from(self.tu.size_of(Type::WCHAR)) } else { count },
                    )?;
                }
                to
            }
            _ => return Ok(None),
        }))
    }

    pub fn pointer_argument(&mut self, argument: &'a Expr<'a>) -> Run<Place> {
        if self.tu.is_array(argument.ty) {
            return self.place(argument).and_then(|array| self.element(array, 0));
        }
        self.value(argument).and_then(referent)
    }

    /// A narrow unit counts as unsigned.
    pub fn unit_at(&mut self, text: Place, index: i128) -> Run<(i128, Place)> {
        let place = self.advance(text, index)?;
        let ty = self.type_at(place);
        match (self.load(place, ty)?, self.tu.int_format(ty)) {
            (Value::Int(unit), Some((..=8, _))) => Ok((unit & 0xff, place)),
            (Value::Int(unit), _) if ty.unqualified() == Type::WCHAR => Ok((unit, place)),
            _ => refuse("a string function reads something other than characters"),
        }
    }

    fn find_unit(&mut self, text: Place, wanted: i128, limit: i128, ends_at_zero: bool) -> Run<Option<(i128, Place)>> {
        for index in 0..limit {
            match self.unit_at(text, index)? {
                (unit, place) if unit == wanted => return Ok(Some((index, place))),
                (0, _) if ends_at_zero => break,
                _ => {}
            }
        }
        Ok(None)
    }

    fn compare_units(
        &mut self,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        count: Option<&'a Expr<'a>>,
        ends_at_zero: bool,
    ) -> Run<Value<'a>> {
        let limit = count.map_or(Ok(i128::MAX), |count| self.int(count))?;
        if limit > 0 {
            let (left, right) = (self.pointer_argument(left)?, self.pointer_argument(right)?);
            for index in 0..limit {
                let (left, right) = (self.unit_at(left, index)?.0, self.unit_at(right, index)?.0);
                if left != right || ends_at_zero && left == 0 {
                    return Ok(Value::Int((left - right).signum()));
                }
            }
        }
        Ok(Value::Int(0))
    }

    fn copy_elements(&mut self, to: Place, from: Place, bytes: i128) -> Run<()> {
        let ty = self.type_at(to).unqualified();
        let size = i128::from(self.size_of(ty)?.max(1));
        if ty != self.type_at(from).unqualified() || bytes % size != 0 {
            return refuse("it copies bytes between different types");
        }
        let values = (0..bytes / size).map(|index| self.advance(from, index).and_then(|place| self.read(place)));
        let values = values.collect::<Run<Vec<_>>>()?;
        (0..)
            .zip(values)
            .try_for_each(|(index, value)| self.advance(to, index).and_then(|place| self.store(place, value)))
    }
}
