package cargo

func isTrusted(string) bool { return false }
