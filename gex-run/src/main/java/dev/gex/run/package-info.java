/** The command line of gexrun: what to run, and where. Uses {@code job} and {@code host} to run it. */
@NullMarked
package dev.gex.run;

import org.jspecify.annotations.NullMarked;
