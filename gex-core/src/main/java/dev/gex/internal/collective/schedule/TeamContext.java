package dev.gex.internal.collective.schedule;

import dev.gex.internal.collective.reduction.Combiner;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.memory.BufferPool;
import dev.gex.internal.progress.ProgressEngine;

/** What all the collectives of one rank of a team use. */
public record TeamContext(
        ProgressEngine engine, TeamChannel channel, NodeGroup node, Combiner combiner, BufferPool buffers) {}
