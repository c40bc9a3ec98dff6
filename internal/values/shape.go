package values

// Shape tells what a JSON text would take once it is decoded, which its length does not.
type Shape struct {
	// Nodes is about the number of its maps, lists and their members.
	Nodes int64
	// Depth is how deep its maps and lists nest.
	Depth int
}

// ShapeOf measures a JSON text without allocating. It does not check that the text is valid.
func ShapeOf(text []byte) (shape Shape) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			inString = !inString
		case b == '\\':
			i++
		case inString:
		case b == ',':
			shape.Nodes++
		case b == '{' || b == '[':
			shape.Nodes++
			depth++
			shape.Depth = max(shape.Depth, depth)
		case b == '}' || b == ']':
			depth--
		}
	}
	return shape
}
