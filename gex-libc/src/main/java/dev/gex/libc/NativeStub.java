package dev.gex.libc;

import com.kenai.jffi.Platform;
import com.kenai.jffi.internal.StubLoader;
import dev.gex.GexException;
import dev.gex.internal.memory.ResourceLimit;

/** jffi's own native library, which it unpacks into a folder and loads from there. */
final class NativeStub {
    private NativeStub() {}

    /** Throws unless it is loaded. jffi itself would fail in a class's initializer, and give the cause only once. */
    static void require() {
        try {
            if (StubLoader.isLoaded()) {
                return;
            }
        } catch (NoClassDefFoundError e) {
            throw new GexException("cannot load native code: put com.github.jnr:jffi on the class path", e);
        }
        Throwable cause = StubLoader.getFailureCause();
        // The message has a stack trace in it.
        String words = String.valueOf(cause.getMessage())
                .replaceAll("(?m)^\t.*", "")
                .strip()
                .replaceAll("\\s+", " ");
        throw new GexException("cannot load native code: %s. jffi said: %s".formatted(cure(words), words), cause);
    }

    private static String cure(String words) {
        if (words.contains("IllegalCallerException")) {
            return "give the JVM --enable-native-access=ALL-UNNAMED";
        }
        if (words.contains("could not locate stub library")) {
            return "put jffi's jar with the classifier 'native' on the class path, and check that it covers "
                    + Platform.getPlatform().getName();
        }
        return ("jffi unpacks a library into %s, which may be mounted noexec, read-only or full; name another folder"
                        + " with -Djffi.extract.dir=FOLDER (for gexrun, -J-Djffi.extract.dir=FOLDER)%s")
                .formatted(
                        System.getProperty("jffi.extract.dir", System.getProperty("java.io.tmpdir")),
                        ResourceLimit.advice(ResourceLimit.FILE_SIZE));
    }
}
