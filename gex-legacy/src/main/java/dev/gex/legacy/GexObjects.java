package dev.gex.legacy;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Segment;
import dev.gex.Team;
import org.jspecify.annotations.Nullable;

/**
 * The core's objects behind the GASNet-1 calls.
 *
 * @param segment null only if the client came from {@code Gex.init} and has not attached one
 */
public record GexObjects(
        Client client,
        Endpoint endpoint,
        Team team,
        @Nullable Segment segment) {}
