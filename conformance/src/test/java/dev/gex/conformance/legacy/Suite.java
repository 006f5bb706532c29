package dev.gex.conformance.legacy;

import static dev.gex.legacy.Gasnet.gasnet_exit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.gex.conformance.Outcome;
import dev.gex.conformance.Transport;
import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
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
            InPlaceChecks.class,
            PipelineChecks.class,
            LockChecks.class,
            ConditionChecks.class,
            BarrierChecks.class,
            DifferenceChecks.class,
            InFlightChecks.class,
            MixedChecks.class),
    CORE_INIT(CoreInitChecks.class, MixedChecks.class);

    private final List<Class<?>> classes;

    Suite(Class<?>... classes) {
        this.classes = List.of(classes);
    }

    /** Runs one node. The arguments are the suite, the transport, the node count, the ending and a folder. */
    public static void main(String[] args) throws IllegalAccessException {
        Fixture.folder = Path.of(args[4]);
        for (Method check : valueOf(args[0]).checks(args[1], Integer.parseInt(args[2]))) {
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
        Ending.valueOf(args[3]).perform();
    }

    DynamicContainer on(Transport transport, int nodes, Ending ending, Path folder) {
        File own = folder.resolve(transport + "-" + nodes).toFile();
        assertThat(own.mkdir()).isTrue();
        String[] arguments = {name(), transport.name(), String.valueOf(nodes), ending.name(), own.toString()};
        // The job starts when JUnit first reads the stream.
        Stream<DynamicTest> tests = Stream.of(transport)
                .map(chosen -> chosen.launch(nodes, Suite.class, arguments))
                .flatMap(outcome -> Stream.concat(
                        checks(transport.name(), nodes).stream().map(check -> verdict(check, outcome, nodes)),
                        Stream.of(dynamicTest(ending.claim, () -> ending.verify(outcome, nodes)))));
        return DynamicContainer.dynamicContainer(transport + ", " + nodes + " nodes", tests);
    }

    private static DynamicTest verdict(Method check, Outcome outcome, int nodes) {
        return dynamicTest(
                check.getName(), () -> assertThat(outcome.out().lines().filter(line -> line.endsWith(passed(check))))
                        .withFailMessage("%s did not pass on every node:%n%s", check.getName(), outcome.err())
                        .hasSize(nodes));
    }

    private List<Method> checks(String transport, int nodes) {
        return classes.stream()
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(method -> method.isAnnotationPresent(Check.class))
                .filter(method -> suits(method.getAnnotation(Check.class), transport, nodes))
                .sorted(Comparator.comparingInt((Method method) ->
                                method.getAnnotation(Check.class).step())
                        .thenComparing(Method::getName))
                .toList();
    }

    private static boolean suits(Check check, String transport, int nodes) {
        return nodes >= check.minNodes()
                && nodes <= check.maxNodes()
                && (check.only().length == 0 || List.of(check.only()).contains(transport));
    }

    private static String passed(Method check) {
        return "passed " + check.getName();
    }
}
