package trace

// These let a test outside the package change a file's pieces, and keep its checksums right.
var PiecesOf, Framed = piecesOf, framed
