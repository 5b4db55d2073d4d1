"""The use cases. Each public function here is a method of `record.Record`."""
