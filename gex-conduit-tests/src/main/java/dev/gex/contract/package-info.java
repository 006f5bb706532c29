/** The tests that a conduit plug-in must pass. */
@NullMarked
package dev.gex.contract;

import org.jspecify.annotations.NullMarked;
