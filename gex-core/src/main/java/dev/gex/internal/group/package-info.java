/**
 * Who is who: a team's members, and the hosts and neighbourhoods of the job. Plain data.
 */
@NullMarked
package dev.gex.internal.group;

import org.jspecify.annotations.NullMarked;
