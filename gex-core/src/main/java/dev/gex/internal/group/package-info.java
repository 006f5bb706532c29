/** The membership of teams, and the hosts and neighbourhoods of the job. Plain data. */
@NullMarked
package dev.gex.internal.group;

import org.jspecify.annotations.NullMarked;
