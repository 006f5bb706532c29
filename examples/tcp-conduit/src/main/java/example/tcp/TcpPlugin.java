package example.tcp;

import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.io.IOException;
import java.util.Map;

/** The conduit named {@code tcp}. */
public final class TcpPlugin implements ConduitPlugin {
    @Override
    public String name() {
        return "tcp";
    }

    @Override
    public Map<String, String> settings() {
        return Map.of("buffer.frames", "2");
    }

    @Override
    public FrameTransport open(Context context) throws IOException {
        String frames = context.setting("buffer.frames");
        if (!frames.matches("[1-9][0-9]?")) {
            throw new IllegalArgumentException("GEX_TCP_BUFFER_FRAMES is '" + frames + "', but must be from 1 to 99");
        }
        return new TcpTransport(
                context, Integer.parseInt(frames) * (Integer.BYTES + FrameTransport.MAX_FRAME) + Outflow.GREETING);
    }
}
