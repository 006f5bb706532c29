package dev.gex.internal.startup;

import dev.gex.GexException;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * The class path on which a new JVM finds what this one has found. Build tools and servers load a program in class
 * loaders of their own, which {@code java.class.path} does not show.
 */
final class ChildClassPath {
    private final Set<String> entries = new LinkedHashSet<>();

    private ChildClassPath() {}

    /** Throws if Gex or the program comes from a place that a class path cannot name. */
    static String of(Class<?> program) {
        ChildClassPath path = new ChildClassPath();
        for (Class<?> type : new Class<?>[] {program, ChildClassPath.class}) {
            path.addLoader(type.getClassLoader());
            path.addHomeOf(type);
        }
        return String.join(File.pathSeparator, path.entries);
    }

    /** Adds a loader's entries after those of its parents, which is the order in which it searches them. */
    private void addLoader(@Nullable ClassLoader loader) {
        if (loader == null || loader.equals(ClassLoader.getPlatformClassLoader())) {
            return;
        }
        addLoader(loader.getParent());
        if (loader instanceof URLClassLoader listed) {
            for (URL url : listed.getURLs()) {
                rootOf(url, "").ifPresent(entries::add);
            }
        } else if (loader.getClass().getClassLoader() == null) {
            // This is the JDK's own loader of applications.
            addProperty("java.class.path");
            addProperty("jdk.module.path");
        } else {
            // Any loader can be asked for its folders, and for files that jars have in a known place.
            addRootsOf(loader, "");
            addRootsOf(loader, JarFile.MANIFEST_NAME);
            addRootsOf(loader, "module-info.class");
        }
    }

    private void addProperty(String name) {
        String path = System.getProperty(name, "");
        if (path.isEmpty()) {
            return;
        }
        for (String entry : path.split(File.pathSeparator, -1)) {
            entries.add(entry);
            if (name.equals("jdk.module.path") && new File(entry).isDirectory()) {
                // On a module path, a folder also stands for the jars in it.
                entries.add(entry + File.separator + "*");
            }
        }
    }

    private void addRootsOf(ClassLoader loader, String resource) {
        try {
            for (URL url : Collections.list(loader.getResources(resource))) {
                rootOf(url, resource).ifPresent(entries::add);
            }
        } catch (IOException e) {
            throw new GexException("Gex.startProcesses: cannot list what the class loader " + loader + " holds", e);
        }
    }

    private void addHomeOf(Class<?> type) {
        String resource = type.getName().replace('.', '/') + ".class";
        URL url = type.getResource("/" + resource);
        if (url != null && url.getProtocol().equals("jrt")) {
            return;
        }
        Optional<String> root = url == null ? Optional.empty() : rootOf(url, resource);
        entries.add(root.orElseThrow(() -> new GexException(
                ("Gex.startProcesses: %s comes from %s, which a new JVM cannot have on its class path. A nested jar must"
                                + " be unpacked, and a source file compiled; or use startThreads")
                        .formatted(type.getName(), url == null ? "a class loader's memory" : url))));
    }

    /** Returns the folder or the jar that has the resource at its top, if that is a file of this host. */
    private static Optional<String> rootOf(URL url, String resource) {
        String text = url.toString();
        // The URL may escape letters of the resource's name, so its path segments are removed by count.
        for (int steps = resource.isEmpty() ? 0 : resource.split("/", -1).length; steps > 0; steps--) {
            text = text.substring(0, text.lastIndexOf('/', text.length() - 2) + 1);
        }
        text = text.replaceFirst("^jar:(.*?)!/(META-INF/versions/\\d+/)?$", "$1");
        if (!text.startsWith("file:") || text.contains("!/")) {
            return Optional.empty();
        }
        try {
            return Optional.of(Path.of(new URI(text)).toString());
        } catch (URISyntaxException | IllegalArgumentException unescaped) {
            return Optional.of(text.substring("file:".length()));
        }
    }
}
