"""The rules of the record, as pure functions: nothing here reads or writes."""
