/**
 * Operations that a whole team takes part in.
 *
 * <p>Every collective begins with a {@link dev.gex.internal.collective.HeaderAllReduce}, whose pattern depends only on the team.
 * There the members compare what they were asked to do, so a disagreement reaches all of them and cannot hang. Small
 * data rides along, and that is the whole operation. Larger data follows in a
 * {@link dev.gex.internal.collective.Schedule} of its own, once every member is known to be ready for it.
 *
 * <p>All state is guarded by the engine's lock.
 */
@NullMarked
package dev.gex.internal.collective;

import org.jspecify.annotations.NullMarked;
