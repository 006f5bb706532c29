package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The forms in which programs are shipped and started. Each works, or fails at the start with the cause and the cure.
 */
@Tag("ci")
class PackagingTest {
    private static final String RAN = "ran with 2 ranks";

    @ParameterizedTest
    @ValueSource(strings = {"own loader", "unlisted loader", "long class path"})
    void processesStartFrom(String form) {
        Outcome outcome = host(form);

        assertThat(outcome.out()).as(outcome.err()).contains(RAN);
    }

    @Test
    void conduitsAreFoundWithoutTheirServiceFiles() {
        assertThat(host("no services", "-Dgex.use.shm=no", "-Dgex.conduit=udp").out())
                .contains(RAN, "udp: true");
    }

    @Test
    void aNestedJarIsNamedAsTheCause() {
        assertThat(host("nested jar").err()).contains("GexException", "app.jar!/lib/own.jar", "must be unpacked");
    }

    @Test
    void anOldAgronaIsNamedAsTheCause() {
        assertThat(host("old Agrona").err()).contains("GexException: Gex needs Agrona 2");
    }

    @Test
    void theModulesThatARuntimeLacksAreNamed() {
        assertThat(host("own loader", "--limit-modules=java.base,jdk.unsupported")
                        .err())
                .contains("GexException", "--add-modules java.logging");
    }

    @Test
    void processesStartFromARuntimeWithoutManagement() {
        Outcome outcome = host("own loader", "--limit-modules=java.base,java.logging,jdk.unsupported");
        assertThat(outcome.out()).as(outcome.err()).contains(RAN);
    }

    @Test
    void childrenGetTheCallersOptionsButNotItsDebugger() {
        ProcessBuilder command =
                command("own loader", "-Xmx96m", "-Dcolour=dark red", "-Djava.net.preferIPv6Addresses=true");
        command.environment()
                .put("JAVA_TOOL_OPTIONS", "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0");

        String out = Commands.run(command).out();

        assertThat(out).contains(RAN, "child: dark red, small heap: true").containsOnlyOnce("Listening for transport");
    }

    private static Outcome host(String form, String... options) {
        return Commands.run(command(form, options));
    }

    private static ProcessBuilder command(String form, String... options) {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of(Host.class.getName(), form));
        return Commands.java(arguments);
    }

    /** Loads Gex and the program anew, as a build tool or a server would. */
    static final class Host {
        public static void main(String[] args) throws Exception {
            List<URL> urls = new ArrayList<>();
            for (String entry : System.setProperty("java.class.path", "").split(File.pathSeparator)) {
                urls.add(Path.of(entry).toUri().toURL());
            }
            for (int i = 0; args[0].equals("long class path") && i < 1000; i++) {
                urls.add(Path.of("/absent/a \"b\" \\ #" + "c".repeat(200) + i)
                        .toUri()
                        .toURL());
            }
            Loader loader = new Loader(urls, args[0]);
            Class<?> program = Class.forName(
                    Program.class.getName(), true, args[0].equals("unlisted loader") ? new Unlisted(loader) : loader);
            program.getMethod("start").invoke(null);
        }
    }

    private static final class Loader extends URLClassLoader {
        private final String form;

        Loader(List<URL> urls, String form) {
            super(urls.toArray(URL[]::new), getPlatformClassLoader());
            this.form = form;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (form.equals("old Agrona") && name.equals("org.agrona.UnsafeApi")) {
                throw new ClassNotFoundException(name);
            }
            return super.findClass(name);
        }

        @Override
        public Enumeration<URL> findResources(String name) throws IOException {
            return form.equals("no services") && name.startsWith("META-INF/services/dev.gex")
                    ? Collections.emptyEnumeration()
                    : super.findResources(name);
        }

        @Override
        public URL findResource(String name) {
            try {
                return form.equals("nested jar")
                        ? URI.create("jar:file:/app.jar!/lib/own.jar!/" + name).toURL()
                        : super.findResource(name);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    /** A loader that has no list of its entries to give. */
    private static final class Unlisted extends ClassLoader {
        private final Loader store;

        Unlisted(Loader store) {
            super(getPlatformClassLoader());
            this.store = store;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (var in = store.getResourceAsStream(name.replace('.', '/') + ".class")) {
                if (in == null) {
                    throw new ClassNotFoundException(name);
                }
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        @Override
        protected URL findResource(String name) {
            return store.findResource(name);
        }

        @Override
        protected Enumeration<URL> findResources(String name) throws IOException {
            return store.findResources(name);
        }
    }

    public static final class Program implements Gex.Program {
        public static void start() {
            try (Job job = Gex.builder().startProcesses(2, Program.class)) {
                job.client().world().barrier();
                System.out.println("udp: " + job.client().counters().containsKey("udp.sent"));
            }
            System.out.println(RAN);
        }

        /** Leaves a pool behind, whose thread must not keep the process alive. */
        @Override
        public void run(Client client) {
            Executors.newFixedThreadPool(1).execute(() -> {});
            System.out.println("child: " + System.getProperty("colour") + ", small heap: "
                    + (Runtime.getRuntime().maxMemory() <= 96 << 20));
            client.world().barrier();
        }
    }
}
