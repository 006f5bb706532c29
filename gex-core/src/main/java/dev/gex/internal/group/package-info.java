/**
 * The membership of teams, and the hosts and neighbourhoods of the job. These classes only hold data.
 *
 * <p>It uses no other internal package.
 */
@NullMarked
package dev.gex.internal.group;

import org.jspecify.annotations.NullMarked;
