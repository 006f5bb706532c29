package dev.gex.internal.join;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.spi.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JoinSecretTest {
    private static final String SECRET = "sixteen letters!";

    @TempDir
    Path folder;

    private static String of(Map<String, String> options) {
        return JoinSecret.of(new Settings(options, new Properties(), Map.of()));
    }

    private String ofFile(byte[] bytes) throws IOException {
        return of(Map.of(
                "join.secret.file", Files.write(folder.resolve("secret"), bytes).toString()));
    }

    @Test
    void aFileReadsAlikeHoweverItWasSaved() throws IOException {
        for (byte[] saved : List.of(
                SECRET.getBytes(UTF_8),
                (SECRET + "\n\n").getBytes(UTF_8),
                ("\uFEFF" + SECRET + "\r\n").getBytes(UTF_8),
                ("\uFEFF" + SECRET + "\r\n").getBytes(UTF_16LE),
                ("\uFEFF" + SECRET).getBytes(UTF_16BE))) {
            assertThat(ofFile(saved))
                    .isEqualTo(of(Map.of("join.secret", SECRET)))
                    .isEqualTo(SECRET);
        }
    }

    @Test
    void aFilesTextInAVariableReadsAsTheFileDoes() throws IOException {
        String saved = "\uFEFF" + SECRET + "\r\n" + SECRET + "\r\n";

        assertThat(of(Map.of("join.secret", saved)))
                .isEqualTo(ofFile(saved.getBytes(UTF_8)))
                .isEqualTo(SECRET + "\n" + SECRET);
    }

    @Test
    void aBadSecretIsRefusedWithItsOriginAndIsNotShown() {
        assertThatThrownBy(() -> of(Map.of("join.secret", SECRET.substring(1))))
                .hasMessageContainingAll("option join.secret", "fewer than 16")
                .hasMessageNotContaining("letters!");
        assertThatThrownBy(() -> of(Map.of("join.secret", SECRET + "é"))).hasMessageContaining("not printable ASCII");
        assertThatThrownBy(() -> ofFile(SECRET.getBytes(UTF_16LE))).hasMessageContaining("not printable ASCII");
        assertThatThrownBy(() -> ofFile(new byte[0])).hasMessageContainingAll(folder.toString(), "fewer than 16");
        assertThatThrownBy(() -> of(Map.of("join.secret.file", "/dev/zero"))).hasMessageContaining("longer than 4096");
        assertThatThrownBy(() -> of(Map.of("join.secret.file", folder + "/none")))
                .hasMessageContainingAll("cannot read", "none");
        assertThatThrownBy(() -> of(Map.of("join.secret.file", "a", "join.secret", SECRET)))
                .hasMessageContaining("leave one out");
    }

    @Test
    void aWrongProofPausesItsOwnAddressForAWhile() throws IOException {
        InetAddress guesser = InetAddress.getByName("127.0.0.2");
        WrongProofs proofs = new WrongProofs();
        proofs.add(guesser, 100);

        assertThat(proofs.isPaused(guesser, 99 + WrongProofs.PAUSE_NANOS)).isTrue();
        assertThat(proofs.isPaused(InetAddress.getLoopbackAddress(), 100)).isFalse();
        assertThat(proofs.isPaused(guesser, 100 + WrongProofs.PAUSE_NANOS)).isFalse();
    }
}
