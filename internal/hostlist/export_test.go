package hostlist

const (
	MaxNames  = maxNames
	MaxSlots  = maxSlots
	NameBytes = nameBytes
)

var Only = only
