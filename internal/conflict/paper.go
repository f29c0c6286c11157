package conflict

// A printed is one row of a table in Calahan's report. Delays are percentages.
type printed struct {
	kernel                                   string
	processors, banks                        int
	accessDelay, algorithmDelay, sensitivity float64
	doubtful                                 bool // the scan is damaged or disagrees with itself here
}

// A printedUse is the rest of a row of Table 1.
type printedUse struct {
	printed
	memory, bank, uniform, perUtilization float64 // U_m, U_b, S_u and S_al/U_m
}

// The tables are read from a scan. Where a cell is illegible, it is worked out from the others.
var (
	table1 = []printedUse{
		{printed{"fft", 16, 256, 7.7, 3.8, 0.493, true}, 0.653, 0.965, 0.417, 0.755},
		{printed{"fft", 16, 128, 16.8, 8.1, 0.482, false}, 0.629, 0.998, 0.417, 0.766},
		{printed{"cfd", 16, 256, 6.0, 2.3, 0.383, false}, 0.682, 0.986, 0.336, 0.561},
		{printed{"cfd", 16, 128, 12.3, 4.3, 0.349, false}, 0.668, 0.999, 0.336, 0.522},
		{printed{"mul1", 16, 256, 5.1, 2.5, 0.490, false}, 0.690, 0.832, 0.464, 0.710},
		{printed{"mul1", 16, 128, 16.8, 6.5, 0.387, true}, 0.664, 0.921, 0.464, 0.592},
		{printed{"mul2", 16, 256, 5.9, 5.1, 0.864, false}, 1.51, 0.998, 0.602, 0.572},
		{printed{"mul2", 16, 128, 25.4, 21.9, 0.862, false}, 1.31, 0.998, 0.602, 0.658},
		{printed{"mul3", 16, 256, 2.6, 0.4, 0.150, false}, 0.932, 0.966, 0.147, 0.160},
		{printed{"mul3", 16, 128, 6.5, 1.1, 0.161, false}, 0.925, 0.989, 0.147, 0.174},
	}

	// An average is that of the rows above it, without mul3.
	table2 = []printed{
		{"mul1", 1, 16, 4.22, 2.53, 0.600, false},
		{"mul2", 1, 16, 3.75, 2.19, 0.584, false},
		{"mul3", 1, 16, 3.43, 0.76, 0.221, false},
		{"cfd", 1, 16, 6.56, 1.85, 0.282, false},
		{"fft", 1, 16, 4.37, 1.72, 0.393, false},
		{averageRow, 1, 16, 4.72, 2.07, 0.464, false},
		{"mul1", 2, 16, 26.5, 9.25, 0.349, false},
		{"mul2", 2, 16, 29.6, 20.0, 0.675, false},
		{"mul3", 2, 16, 6.87, 1.81, 0.263, false},
		{"cfd", 2, 16, 15.9, 4.68, 0.294, false},
		{"fft", 2, 16, 17.8, 6.66, 0.374, false},
		{averageRow, 2, 16, 22.4, 10.1, 0.423, false},
		{"mul1", 2, 32, 3.12, 2.36, 0.756, false},
		{"mul2", 2, 32, 4.53, 3.04, 0.671, false},
		{"mul3", 2, 32, 0.56, 0.05, 0.089, true},
		{"cfd", 2, 32, 7.19, 2.21, 0.307, false},
		{"fft", 2, 32, 4.84, 2.15, 0.444, false},
		{averageRow, 2, 32, 4.92, 2.44, 0.544, false},
		{"mul1", 4, 32, 21.2, 6.61, 0.311, false},
		{"mul2", 4, 32, 27.9, 19.8, 0.709, false},
		{"mul3", 4, 32, 5.15, 1.12, 0.217, false},
		{"cfd", 4, 32, 14.3, 5.15, 0.360, false},
		{"fft", 4, 32, 15.0, 6.73, 0.448, false},
		{averageRow, 4, 32, 19.6, 9.57, 0.457, false},
		{"mul1", 4, 64, 6.09, 2.61, 0.429, false},
		{"mul2", 4, 64, 5.62, 5.28, 0.939, false},
		{"mul3", 4, 64, 1.87, 0.31, 0.166, false},
		{"cfd", 4, 64, 5.93, 1.88, 0.317, false},
		{"fft", 4, 64, 5.46, 2.71, 0.496, false},
		{averageRow, 4, 64, 5.77, 3.12, 0.545, false},
		{"mul1", 8, 64, 16.2, 6.02, 0.371, false},
		{"mul2", 8, 64, 25.6, 19.7, 0.769, false},
		{"mul3", 8, 64, 7.34, 1.36, 0.185, false},
		{"cfd", 8, 64, 12.1, 4.24, 0.350, false},
		{"fft", 8, 64, 14.0, 6.61, 0.472, false},
		{averageRow, 8, 64, 17.0, 9.14, 0.491, false},
		{"mul1", 8, 128, 4.69, 2.27, 0.484, false},
		{"mul2", 8, 128, 6.87, 6.14, 0.893, false},
		{"mul3", 8, 128, 1.87, 0.49, 0.262, false},
		{"cfd", 8, 128, 5.00, 1.85, 0.370, false},
		{"fft", 8, 128, 6.56, 3.48, 0.530, false},
		{averageRow, 8, 128, 5.78, 3.43, 0.569, false},
		{"mul1", 16, 128, 16.9, 6.51, 0.385, false},
		{"mul2", 16, 128, 25.3, 21.9, 0.865, false},
		{"mul3", 16, 128, 6.56, 1.04, 0.158, false},
		{"cfd", 16, 128, 12.3, 4.30, 0.349, false},
		{"fft", 16, 128, 16.9, 8.16, 0.482, false},
		{averageRow, 16, 128, 17.8, 10.2, 0.520, false},
		{"mul1", 16, 256, 5.00, 2.51, 0.502, false},
		{"mul2", 16, 256, 5.93, 5.09, 0.858, false},
		{"mul3", 16, 256, 2.65, 0.40, 0.151, false},
		{"cfd", 16, 256, 6.09, 2.29, 0.376, false},
		{"fft", 16, 256, 7.65, 3.83, 0.500, false},
		{averageRow, 16, 256, 6.17, 3.43, 0.559, false},
	}

	table3 = []printed{
		{"mul3-backward", 4, 16, 19.4, 4.84, 0.249, false},
		{"mul3-backward", 4, 32, 5.32, 1.64, 0.309, false},
		{"mul3-backward", 4, 64, 1.52, 0.842, 0.657, true},
		{"mul3-forward", 4, 16, 17.6, 1.47, 0.083, false},
		{"mul3-forward", 4, 32, 1.74, 0.391, 0.224, false},
		{"mul3-forward", 4, 64, 1.53, 0.271, 0.178, false},
	}
)

const averageRow = "average"

// A target is what a kernel was tuned to, with conflicts off. The utilization is Table 1's, with
// the algorithm delay taken out.
type target struct {
	kernel               string
	utilization, uniform float64
}

var targets = []target{
	{"fft", 0.679, 0.417},
	{"cfd", 0.697, 0.336},
	{"mul1", 0.707, 0.464},
	{"mul2", 1.59, 0.602},
	{"mul3", 0.935, 0.147},
}
