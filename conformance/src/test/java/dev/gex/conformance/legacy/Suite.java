package dev.gex.conformance.legacy;

import static dev.gex.legacy.Gasnet.gasnet_exit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.gex.conformance.Outcome;
import dev.gex.conformance.Transport;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;

/** GASNet-1 needs a fresh process for each node, so one launch runs many checks. The first failure ends it. */
public enum Suite {
    GASNET_INIT(
            StartupChecks.class,
            MessageChecks.class,
            TransferChecks.class,
            LockChecks.class,
            BarrierChecks.class,
            DifferenceChecks.class,
            MixedChecks.class),
    CORE_INIT(CoreInitChecks.class, MixedChecks.class);

    private final List<Class<?>> classes;

    Suite(Class<?>... classes) {
        this.classes = List.of(classes);
    }

    /** Runs one node of the suite that the argument names. */
    public static void main(String[] args) throws IllegalAccessException {
        for (Method check : valueOf(args[0]).checks()) {
            boolean attached = check.getAnnotation(Check.class).step() == Check.ATTACHED;
            try {
                if (attached) {
                    Fixture.reset();
                }
                check.invoke(null);
                System.out.println(passed(check));
                if (attached) {
                    Fixture.barrier();
                }
            } catch (InvocationTargetException e) {
                e.getCause().printStackTrace();
                gasnet_exit(1);
            }
        }
        gasnet_exit(0);
    }

    DynamicContainer on(Transport transport, int nodes) {
        // The job starts when JUnit first reads the stream.
        Stream<DynamicTest> tests = Stream.of(transport)
                .map(chosen -> chosen.launch(nodes, Suite.class, name()))
                .flatMap(outcome -> verdicts(outcome, nodes));
        return DynamicContainer.dynamicContainer(transport + ", " + nodes + " nodes", tests);
    }

    private Stream<DynamicTest> verdicts(Outcome outcome, int nodes) {
        Stream<DynamicTest> checks = checks().stream()
                .map(check -> dynamicTest(check.getName(), () -> assertThat(
                                outcome.out().lines().filter(line -> line.endsWith(passed(check))))
                        .withFailMessage("%s did not pass on every node:%n%s", check.getName(), outcome.err())
                        .hasSize(nodes)));
        DynamicTest end = dynamicTest(
                "theJobEndsWithZero",
                () -> assertThat(outcome.status()).as(outcome.err()).isZero());
        return Stream.concat(checks, Stream.of(end));
    }

    private List<Method> checks() {
        return classes.stream()
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(method -> method.isAnnotationPresent(Check.class))
                .sorted(Comparator.comparingInt((Method method) ->
                                method.getAnnotation(Check.class).step())
                        .thenComparing(Method::getName))
                .toList();
    }

    private static String passed(Method check) {
        return "passed " + check.getName();
    }
}
