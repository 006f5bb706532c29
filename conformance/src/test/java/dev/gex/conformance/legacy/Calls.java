package dev.gex.conformance.legacy;

import dev.gex.legacy.Gasnet;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Calls {@link Gasnet} by name, so that a check can cover a whole family. */
final class Calls {
    private static final Map<String, List<Method>> METHODS =
            Stream.of(Gasnet.class.getMethods()).collect(Collectors.groupingBy(Method::getName));

    private Calls() {}

    /** Picks the overload by its number of arguments. */
    static Object named(String name, List<Object> arguments) {
        Method method = METHODS.get(name).stream()
                .filter(overload -> overload.getParameterCount() == arguments.size())
                .findFirst()
                .orElseThrow();
        return invoke(method, arguments.toArray());
    }

    static Object invoke(Method method, Object[] arguments) {
        try {
            // Reflection goes by the class that declares a method, and most of those are hidden.
            method.setAccessible(true);
            return method.invoke(null, arguments);
        } catch (ReflectiveOperationException e) {
            if (e.getCause() instanceof RuntimeException thrown) {
                throw thrown;
            }
            throw new AssertionError(method.toString(), e);
        }
    }
}
