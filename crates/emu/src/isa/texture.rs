pub fn decode(_: &mut crate::code::Decoder) -> crate::code::Decoded { Err(crate::code::Undecodable::Form) }
