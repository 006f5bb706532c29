package dev.gex.runtime;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A type with no variable or wildcard left in it. An array's one argument is the type of its elements. */
record BoundType(Class<?> raw, List<BoundType> arguments) {
    /** Stands for a type argument that was not given. */
    static final BoundType UNKNOWN = new BoundType(Object.class, List.of());

    static BoundType of(Type type, Map<Type, BoundType> bindings) {
        if (type instanceof Class<?> plain) {
            return plain.isArray() ? of(plain.getComponentType(), bindings).array() : new BoundType(plain, List.of());
        }
        if (type instanceof ParameterizedType generic) {
            return new BoundType(
                    (Class<?>) generic.getRawType(),
                    Arrays.stream(generic.getActualTypeArguments())
                            .map(argument -> of(argument, bindings))
                            .toList());
        }
        if (type instanceof GenericArrayType array) {
            return of(array.getGenericComponentType(), bindings).array();
        }
        return type instanceof WildcardType wildcard
                ? of(wildcard.getUpperBounds()[0], bindings)
                : bindings.getOrDefault(type, UNKNOWN);
    }

    BoundType argument(int index) {
        return index < arguments.size() ? arguments.get(index) : UNKNOWN;
    }

    /** Returns a type that is written in this one's declaration. */
    BoundType member(Type declared) {
        return of(declared, bind(raw.getTypeParameters()));
    }

    /** Returns a direct subtype of this interface, with the type arguments that follow from this one's. */
    BoundType subtype(Class<?> subtype) {
        for (Type parent : subtype.getGenericInterfaces()) {
            if (parent instanceof ParameterizedType generic && generic.getRawType() == raw) {
                Map<Type, BoundType> bindings = bind(generic.getActualTypeArguments());
                return new BoundType(
                        subtype,
                        Arrays.stream(subtype.getTypeParameters())
                                .map(variable -> of(variable, bindings))
                                .toList());
            }
        }
        return new BoundType(subtype, List.of());
    }

    /** It is written out, because on JDK 17 a record's own would keep the class loader alive. */
    @Override
    public boolean equals(Object object) {
        return object instanceof BoundType other && raw == other.raw && arguments.equals(other.arguments);
    }

    @Override
    public int hashCode() {
        return 31 * raw.hashCode() + arguments.hashCode();
    }

    /** Returns the number of names that it takes to write this type. */
    int length() {
        return 1 + arguments.stream().mapToInt(BoundType::length).sum();
    }

    private BoundType array() {
        return new BoundType(raw.arrayType(), List.of(this));
    }

    private Map<Type, BoundType> bind(Type[] parameters) {
        Map<Type, BoundType> bindings = new HashMap<>();
        for (int i = 0; i < parameters.length; i++) {
            if (parameters[i] instanceof TypeVariable<?>) {
                bindings.put(parameters[i], argument(i));
            }
        }
        return bindings;
    }
}
