package compat

import (
	"go/types"
	"strings"
)

// goNames adds the exported names of a module's packages to a surface.
type goNames struct {
	surface *Surface
	module  string
}

func (g goNames) addPackage(pkg *types.Package) {
	for _, identifier := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(identifier)
		if !object.Exported() {
			continue
		}
		name := g.qualifier(pkg) + "." + identifier
		switch object := object.(type) {
		case *types.Const:
			g.add(name, "const ", object.Type(), " = "+object.Val().ExactString())
		case *types.Var:
			g.add(name, "var ", object.Type(), "")
		case *types.Func:
			g.add(name, "", object.Type(), "")
		case *types.TypeName:
			g.addType(name, object.Type())
		}
	}
}

// add records the name alone if no other module could write its type down.
func (g goNames) add(name, before string, typ types.Type, after string) {
	printer := typePrinter{qualifier: g.qualifier}
	text := before + printer.print(typ) + after
	if printer.unnameable {
		text = ""
	}
	g.surface.Add(Go, name, text)
}

func (g goNames) addType(name string, typ types.Type) {
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		g.surface.Add(Go, name, "type struct")
		g.addFields(name, "field ", underlying)
	case *types.Interface:
		g.surface.Add(Go, name, "type interface")
		for method := range underlying.Methods() {
			if method.Exported() {
				g.add(name+"."+method.Name(), "", method.Type(), "")
			}
		}
		return
	default:
		g.add(name, "type ", underlying, "")
	}
	// A method may move from the pointer to the value, but not back, so each of the two sets has its own facts.
	g.addMethods(name, typ)
	g.addMethods("(*"+name+")", types.NewPointer(typ))
}

func (g goNames) addFields(owner, role string, fields *types.Struct) {
	for field := range fields.Fields() {
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Exported() && field.Embedded():
			g.add(owner+"."+field.Name(), "embedded "+role, field.Type(), "")
		case field.Exported():
			g.add(owner+"."+field.Name(), role, field.Type(), "")
		case field.Embedded() && isStruct:
			g.addFields(owner, "promoted field ", inner)
		}
	}
}

// addMethods leaves out those that are promoted from another module's type. The embedded field stands for them.
func (g goNames) addMethods(receiver string, typ types.Type) {
	for selection := range types.NewMethodSet(typ).Methods() {
		method := selection.Obj()
		if method.Exported() && method.Pkg() != nil && strings.HasPrefix(method.Pkg().Path()+"/", g.module+"/") {
			g.add(receiver+"."+method.Name(), "", method.Type(), "")
		}
	}
}

func (g goNames) qualifier(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), g.module+"/")
}

// typePrinter writes a type without what a caller cannot notice: the names of parameters, and aliases.
type typePrinter struct {
	qualifier types.Qualifier
	// unnameable is set once a type is met that is unexported, or in an internal package.
	unnameable bool
}

func (p *typePrinter) print(typ types.Type) string {
	switch typ := typ.(type) {
	case *types.Alias:
		// A type may move to an internal package if an alias keeps its name.
		target, isNamed := types.Unalias(typ).(*types.Named)
		if isNamed && !nameable(target.Obj()) {
			return p.printName(typ.Obj(), typ.TypeArgs())
		}
		return p.print(types.Unalias(typ))
	case *types.Named:
		return p.printName(typ.Obj(), typ.TypeArgs())
	case *types.Pointer:
		return "*" + p.print(typ.Elem())
	case *types.Slice:
		return "[]" + p.print(typ.Elem())
	case *types.Map:
		return "map[" + p.print(typ.Key()) + "]" + p.print(typ.Elem())
	case *types.Signature:
		return p.printSignature(typ)
	case *types.Interface:
		if typ.Empty() {
			return "any"
		}
	}
	// The rest are basic types, and some that are rare in an API, such as channels and unnamed structs.
	return types.TypeString(typ, func(pkg *types.Package) string {
		p.unnameable = p.unnameable || isInternal(pkg)
		return p.qualifier(pkg)
	})
}

func (p *typePrinter) printName(object *types.TypeName, arguments *types.TypeList) string {
	p.unnameable = p.unnameable || !nameable(object)
	name := object.Name()
	if object.Pkg() != nil {
		name = p.qualifier(object.Pkg()) + "." + name
	}
	if arguments.Len() == 0 {
		return name
	}
	var printed []string
	for argument := range arguments.Types() {
		printed = append(printed, p.print(argument))
	}
	return name + "[" + strings.Join(printed, ", ") + "]"
}

func (p *typePrinter) printSignature(signature *types.Signature) string {
	parameters, results := p.printEach(signature.Params()), p.printEach(signature.Results())
	if signature.Variadic() {
		last := len(parameters) - 1
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := "func(" + strings.Join(parameters, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	default:
		return text + " (" + strings.Join(results, ", ") + ")"
	}
}

func (p *typePrinter) printEach(tuple *types.Tuple) []string {
	var printed []string
	for variable := range tuple.Variables() {
		printed = append(printed, p.print(variable.Type()))
	}
	return printed
}

// nameable is true of the predeclared types, which have no package, and of what another module can import.
func nameable(object *types.TypeName) bool {
	return object.Pkg() == nil || object.Exported() && !isInternal(object.Pkg())
}
