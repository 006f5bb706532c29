import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes the parts of the GASNet-1 API that repeat for 0 to 16 handler arguments. The build runs it. */
final class Families {
    private static final int MAX_ARGS = 16;

    /** The argument count that marks the variadic form of a call, which takes the count as a parameter. */
    private static final int VARIADIC = -1;

    private static final String HEADER = """
            // Written by src/generator/java/Families.java.
            package dev.gex.legacy;

            """;

    private static final String CALLS = """
            import dev.gex.Memory;
            import dev.gex.legacy.internal.Node;
            import dev.gex.legacy.internal.OwnSegment;
            import org.jspecify.annotations.Nullable;

            /** Active Message requests and replies. */
            abstract class AmCalls extends ConditionCalls {
                AmCalls() {}
            %s}
            """;

    private static final String CALL = """

                /** %s Returns {@code GASNET_OK}, {@code GASNET_ERR_BAD_ARG} or {@code GASNET_ERR_NOT_INIT}. */
                public static int $NAME(%s) {
                    try {
            %s            return Gasnet.GASNET_OK;
                    } catch (RuntimeException e) {
                        return Errors.codeOf("$NAME", e);
                    }
                }
            """;

    private static final String REQUEST = """
            Node node = Node.communicating("$NAME");
            %snode.beforeRequest("$NAME", dest);
            %snode.afterRequest(dest);
            """;

    private static final String REPLY = """
            dev.gex.Message message = Dispatcher.messageOf("$NAME", token);
            %s%s""";

    private static final String LONG = """
            try {
                %s;
            } catch (IllegalArgumentException refusal) {
                InPlace.sendLong(refusal, %s, handler, dest_addr, %s, nbytes, (from, n, to) -> %s);
            }
            """;

    private static final String HANDLERS = """
            import dev.gex.Memory;

            /**
             * The prototypes of handlers. A method reference, or a lambda whose parameters have types, picks its own, so
             * programs seldom name these. {@code buf} is valid until the handler returns; in a Long, its address is the
             * sender's {@code dest_addr}.
             */
            public final class Handlers {
                private Handlers() {}
            %s}
            """;

    private static final String PROTOTYPE = """

                /** Handles a %s message with %d arguments. */
                @FunctionalInterface
                public interface %s {
                    /** Runs under the rules for a {@link dev.gex.Handler}. */
                    void handle(gasnet_token_t token%s);
                }
            """;

    private static final String ENTRY = """
            import dev.gex.Memory;

            /** A row of the table that {@code gasnet_attach} takes. A message that does not fit its handler fails the job. */
            public final class gasnet_handlerentry_t {
                /** From 128 to 255, or 0 to have {@code gasnet_attach} choose and store an index here. */
                public int index;

                final Dispatcher dispatcher;
            %s}
            """;

    private static final String CONSTRUCTOR = """

                /** Makes the row of a %s handler with %d arguments. */
                public gasnet_handlerentry_t(int index, Handlers.%s fnptr) {
                    this.index = index;
                    this.dispatcher = new Dispatcher(fnptr, %b, %d) {
                        @Override
                        public void handle(dev.gex.Message %s) {
                            %sfnptr.handle(tokenOf(message)%s);
                        }
                    };
                }
            """;

    private static final List<Family> FAMILIES = List.of(
            new Family("Request", "Short", "Short"),
            new Family("Request", "Medium", "Medium"),
            new Family("Request", "Long", "Long"),
            new Family("Request", "LongAsync", "Long"),
            new Family("Reply", "Short", "Short"),
            new Family("Reply", "Medium", "Medium"),
            new Family("Reply", "Long", "Long"));

    private Families() {}

    /** Takes the folder of generated sources. */
    public static void main(String[] args) throws IOException {
        Path folder = Files.createDirectories(Path.of(args[0], "dev", "gex", "legacy"));
        String calls = FAMILIES.stream()
                .map(family -> forEachCount(family::calls) + family.calls(VARIADIC))
                .collect(Collectors.joining());
        write(folder.resolve("AmCalls.java"), CALLS.formatted(calls));
        write(folder.resolve("Handlers.java"), HANDLERS.formatted(forEachCount(Families::prototypes)));
        write(folder.resolve("gasnet_handlerentry_t.java"), ENTRY.formatted(forEachCount(Families::constructors)));
    }

    /** The calls named {@code gasnet_AM + role + suffix + count}, which send the core's {@code kind} of message. */
    private record Family(String role, String suffix, String kind) {
        String calls(int count) {
            if (kind.equals("Short")) {
                return call(count, "", "", "", "");
            }
            String rest = kind.equals("Long") ? ", long nbytes, long dest_addr" : ", long nbytes";
            return call(
                            count,
                            " from a place in a Memory",
                            ", @Nullable Memory source, long offset" + rest,
                            "Memory memory = Payloads.memory(\"$NAME\", source, nbytes);\n",
                            "memory, Payloads.offset(offset, nbytes)")
                    + call(
                            count,
                            " from this node's segment",
                            ", long source_addr" + rest,
                            "OwnSegment own = OwnSegment.holding(\"$NAME\", source_addr, nbytes);\n",
                            "own.memory(), own.offsetOf(source_addr)");
        }

        private String call(int count, String origin, String parameters, String lookUp, String place) {
            boolean variadic = count == VARIADIC;
            String summary = "Sends a %s %s%s%s.%s"
                    .formatted(
                            kind,
                            isRequest() ? "request" : "reply",
                            origin,
                            origin.isEmpty() ? "" : ", which may be changed once this returns",
                            isRequest() ? " It polls." : "");
            String checks = lookUp + (variadic ? "Errors.checkCount(\"$NAME\", numargs, args);\n" : "");
            String send = send(place, variadic ? ", args" : arguments(count, "arg%d"));
            return CALL.formatted(
                            summary,
                            (isRequest() ? "int dest" : "gasnet_token_t token") + ", int handler" + parameters
                                    + (variadic ? ", int numargs, int... args" : arguments(count, "int arg%d")),
                            (isRequest() ? REQUEST : REPLY)
                                    .formatted(checks, send)
                                    .indent(12))
                    .replace("$NAME", "gasnet_AM" + role + suffix + (variadic ? "" : count));
        }

        private String send(String place, String args) {
            String start =
                    isRequest() ? "node.am().request" + kind + "(dest, handler" : "message.reply" + kind + "(handler";
            return switch (kind) {
                case "Short" -> start + args + ");\n";
                case "Medium" -> start + ", " + place + ", nbytes" + args + ");\n";
                default ->
                    LONG.formatted(
                            start + ", " + place + ", nbytes, dest_addr" + args + ")",
                            isRequest() ? "dest" : "message.source()",
                            place,
                            start + ", from, 0, n, to" + args + ")");
            };
        }

        private boolean isRequest() {
            return role.equals("Request");
        }
    }

    private static String prototypes(int count) {
        String arguments = arguments(count, "int arg%d");
        return PROTOTYPE.formatted("Short", count, "Short" + count, arguments)
                + PROTOTYPE.formatted(
                        "Medium or Long", count, "Payload" + count, ", Memory buf, long nbytes" + arguments);
    }

    private static String constructors(int count) {
        String arguments = arguments(count, "message.arg(%d)");
        return CONSTRUCTOR.formatted("Short", count, "Short" + count, false, count, "message", "", arguments)
                + CONSTRUCTOR.formatted(
                        "Medium or Long",
                        count,
                        "Payload" + count,
                        true,
                        count,
                        "arrival",
                        "dev.gex.Message message = InPlace.restored(arrival);\n" + " ".repeat(16)
                                + "Memory buf = message.payload();\n" + " ".repeat(16),
                        ", buf, buf.size()" + arguments);
    }

    private static String arguments(int count, String pattern) {
        return IntStream.range(0, count)
                .mapToObj(index -> ", " + pattern.formatted(index))
                .collect(Collectors.joining());
    }

    private static String forEachCount(IntFunction<String> text) {
        return IntStream.rangeClosed(0, MAX_ARGS).mapToObj(text).collect(Collectors.joining());
    }

    /** Writes a file only if its contents have changed, so that the compiler does not rebuild it needlessly. */
    private static void write(Path file, String body) throws IOException {
        if (!Files.exists(file) || !Files.readString(file).equals(HEADER + body)) {
            Files.writeString(file, HEADER + body);
        }
    }
}
