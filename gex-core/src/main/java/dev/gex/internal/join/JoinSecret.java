package dev.gex.internal.join;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/**
 * The secret of a job that joins by address. It must be ASCII, because a JVM without a locale reads all other characters
 * of a variable as the same one. No message here shows any of it.
 */
public final class JoinSecret {
    private static final int SHORTEST = 16;
    private static final int LONGEST = 4096;
    private static final String ADVICE = "; make one with: openssl rand -hex 32";

    private JoinSecret() {}

    public static boolean isGiven(Settings settings) {
        return !settings.get(Setting.JOIN_SECRET).isEmpty()
                || !settings.get(Setting.JOIN_SECRET_FILE).isEmpty();
    }

    /** Returns the secret that the settings hold or name, or throws an {@link IllegalArgumentException}. */
    public static String of(Settings settings) {
        String text = settings.get(Setting.JOIN_SECRET);
        String file = settings.get(Setting.JOIN_SECRET_FILE);
        if (file.isEmpty()) {
            return checked(text, "the secret in the " + settings.origin(Setting.JOIN_SECRET));
        }
        if (!text.isEmpty()) {
            throw new IllegalArgumentException("Gex.init: both the %s and the %s give a secret; leave one out"
                    .formatted(settings.origin(Setting.JOIN_SECRET), settings.origin(Setting.JOIN_SECRET_FILE)));
        }
        String what = "the secret in the file %s (%s)".formatted(file, settings.origin(Setting.JOIN_SECRET_FILE));
        return checked(read(file, what), what);
    }

    private static String read(String file, String what) {
        byte[] bytes;
        try (InputStream input = new FileInputStream(file)) {
            bytes = input.readNBytes(LONGEST + 1);
        } catch (IOException e) {
            throw new IllegalArgumentException("Gex.init: cannot read %s: %s".formatted(what, e.getMessage()), e);
        }
        if (bytes.length > LONGEST) {
            throw new IllegalArgumentException(
                    "Gex.init: %s is longer than %d bytes%s".formatted(what, LONGEST, ADVICE));
        }
        // Windows PowerShell writes UTF-16, whose byte order mark starts with a byte that UTF-8 never has.
        boolean isUtf16 = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xFE;
        return new String(bytes, isUtf16 ? UTF_16 : UTF_8);
    }

    /** Leaves out what editors and shells add: a byte order mark, carriage returns, and white space at either end. */
    private static String checked(String text, String what) {
        String secret = text.replaceFirst("^\uFEFF", "").replace("\r\n", "\n").strip();
        // Long base64 comes in lines.
        if (!secret.chars().allMatch(c -> (c >= ' ' && c <= '~') || c == '\n')) {
            throw new IllegalArgumentException(
                    "Gex.init: %s has a character that is not printable ASCII%s".formatted(what, ADVICE));
        }
        if (secret.length() < SHORTEST) {
            throw new IllegalArgumentException(
                    "Gex.init: %s has fewer than %d characters%s".formatted(what, SHORTEST, ADVICE));
        }
        return secret;
    }
}
