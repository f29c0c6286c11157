package sell

// sweepGo is the twin of the assembly.
func sweepGo(s *segment, y, b, x []float64, divide bool) {
	index, values := s.index, s.values
	for range s.count {
		runs, gathers, first := index[0], index[1], index[2]
		index = index[3:]
		var rows [lanes]int32
		if first < 0 {
			rows, index = [lanes]int32(index), index[lanes:]
		} else {
			for l := range rows {
				rows[l] = first + int32(l)
			}
		}
		var sum [lanes]float64
		if b != nil {
			for l, row := range rows {
				sum[l] = b[row]
			}
		}
		for range runs {
			for l, operand := range x[index[0]:][:lanes] {
				sum[l] += product(values[l], operand)
			}
			index, values = index[1:], values[lanes:]
		}
		for range gathers {
			for l, col := range index[:lanes] {
				sum[l] += product(values[l], x[col])
			}
			index, values = index[lanes:], values[lanes:]
		}
		if divide {
			for l := range sum {
				sum[l] /= values[l]
			}
			values = values[lanes:]
		}
		for l, row := range rows {
			y[row] = sum[l]
		}
	}
}

func sweepSingles(s *segment, y, b, x []float64, divide bool) {
	index, values := s.index, s.values
	for range s.count {
		row, n := index[0], int(index[1])
		sum := 0.0
		if b != nil {
			sum = b[row]
		}
		for k, col := range index[2:][:n] {
			sum += product(values[k], x[col])
		}
		index, values = index[2+n:], values[n:]
		if divide {
			sum, values = sum/values[0], values[1:]
		}
		y[row] = sum
	}
}

func product(a, x float64) float64 {
	if a == 0 {
		return 0
	}
	return float64(a * x) // the conversion forbids fusing with the sum
}
