package dev.gex.legacy;

import static dev.gex.LocalCompletion.DEFER;
import static dev.gex.legacy.Lists.given;
import static dev.gex.legacy.Lists.indexed;
import static dev.gex.legacy.Lists.strided;
import static dev.gex.legacy.Lists.vector;

import dev.gex.Event;
import dev.gex.Memory;

/** The vector, indexed and strided prototypes. The lists may be changed on return, but a put's data may not. */
@SuppressWarnings("checkstyle:MethodName")
abstract class VisCalls extends MemsetCalls {
    VisCalls() {}

    /** Puts between two lists of pieces, which may be cut differently but have one total length. */
    public static void gasnet_putv_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_putv_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .put();
    }

    /** Starts a {@code gasnet_putv_bulk}. */
    public static Event gasnet_putv_nb_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        return vector("gasnet_putv_nb_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_putv_bulk}. */
    public static void gasnet_putv_nbi_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_putv_nbi_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .putNbi(DEFER);
    }

    /** Does the reverse of {@code gasnet_putv_bulk}. */
    public static void gasnet_getv_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_getv_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .get();
    }

    /** Starts a {@code gasnet_getv_bulk}. */
    public static Event gasnet_getv_nb_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        return vector("gasnet_getv_nb_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_getv_bulk}. */
    public static void gasnet_getv_nbi_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_getv_nbi_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .getNbi();
    }

    /** Puts between two lists whose pieces have one length in each. The local list holds offsets. */
    public static void gasnet_puti_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        indexed("gasnet_puti_bulk", dstnode, dstcount, dstlist, dstlen, srccount, given(src), srclist, srclen)
                .put();
    }

    /** Does the same from addresses in this node's segment. */
    public static void gasnet_puti_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_puti_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .put();
    }

    /** Starts a {@code gasnet_puti_bulk}. */
    public static Event gasnet_puti_nb_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        return indexed("gasnet_puti_nb_bulk", dstnode, dstcount, dstlist, dstlen, srccount, given(src), srclist, srclen)
                .putNb(DEFER);
    }

    /** Does the same from addresses in this node's segment. */
    public static Event gasnet_puti_nb_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        return indexed("gasnet_puti_nb_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_puti_bulk}. */
    public static void gasnet_puti_nbi_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        indexed("gasnet_puti_nbi_bulk", dstnode, dstcount, dstlist, dstlen, srccount, given(src), srclist, srclen)
                .putNbi(DEFER);
    }

    /** Does the same from addresses in this node's segment. */
    public static void gasnet_puti_nbi_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_puti_nbi_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .putNbi(DEFER);
    }

    /** Does the reverse of {@code gasnet_puti_bulk}. */
    public static void gasnet_geti_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        indexed("gasnet_geti_bulk", srcnode, srccount, srclist, srclen, dstcount, given(dst), dstlist, dstlen)
                .get();
    }

    /** Does the same to addresses in this node's segment. */
    public static void gasnet_geti_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_geti_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .get();
    }

    /** Starts a {@code gasnet_geti_bulk}. */
    public static Event gasnet_geti_nb_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        return indexed("gasnet_geti_nb_bulk", srcnode, srccount, srclist, srclen, dstcount, given(dst), dstlist, dstlen)
                .getNb();
    }

    /** Does the same to addresses in this node's segment. */
    public static Event gasnet_geti_nb_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        return indexed("gasnet_geti_nb_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_geti_bulk}. */
    public static void gasnet_geti_nbi_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        indexed("gasnet_geti_nbi_bulk", srcnode, srccount, srclist, srclen, dstcount, given(dst), dstlist, dstlen)
                .getNbi();
    }

    /** Does the same to addresses in this node's segment. */
    public static void gasnet_geti_nbi_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_geti_nbi_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .getNbi();
    }

    /**
     * Puts a box of elements. {@code count[0]} is the bytes in one, and {@code count[i + 1]} goes with
     * stride {@code i}.
     */
    public static void gasnet_puts_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_puts_bulk", dstnode, dstaddr, dststrides, given(src), offset, srcstrides, count, stridelevels)
                .put();
    }

    /** Does the same from an address in this node's segment. */
    public static void gasnet_puts_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_puts_bulk", dstnode, dstaddr, dststrides, null, srcaddr, srcstrides, count, stridelevels)
                .put();
    }

    /** Starts a {@code gasnet_puts_bulk}. */
    public static Event gasnet_puts_nb_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_puts_nb_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        given(src),
                        offset,
                        srcstrides,
                        count,
                        stridelevels)
                .putNb(DEFER);
    }

    /** Does the same from an address in this node's segment. */
    public static Event gasnet_puts_nb_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_puts_nb_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        null,
                        srcaddr,
                        srcstrides,
                        count,
                        stridelevels)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_puts_bulk}. */
    public static void gasnet_puts_nbi_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_puts_nbi_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        given(src),
                        offset,
                        srcstrides,
                        count,
                        stridelevels)
                .putNbi(DEFER);
    }

    /** Does the same from an address in this node's segment. */
    public static void gasnet_puts_nbi_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_puts_nbi_bulk", dstnode, dstaddr, dststrides, null, srcaddr, srcstrides, count, stridelevels)
                .putNbi(DEFER);
    }

    /** Does the reverse of {@code gasnet_puts_bulk}. */
    public static void gasnet_gets_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_gets_bulk", srcnode, srcaddr, srcstrides, given(dst), offset, dststrides, count, stridelevels)
                .get();
    }

    /** Does the same to an address in this node's segment. */
    public static void gasnet_gets_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_gets_bulk", srcnode, srcaddr, srcstrides, null, dstaddr, dststrides, count, stridelevels)
                .get();
    }

    /** Starts a {@code gasnet_gets_bulk}. */
    public static Event gasnet_gets_nb_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_gets_nb_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        given(dst),
                        offset,
                        dststrides,
                        count,
                        stridelevels)
                .getNb();
    }

    /** Does the same to an address in this node's segment. */
    public static Event gasnet_gets_nb_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_gets_nb_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        null,
                        dstaddr,
                        dststrides,
                        count,
                        stridelevels)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_gets_bulk}. */
    public static void gasnet_gets_nbi_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_gets_nbi_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        given(dst),
                        offset,
                        dststrides,
                        count,
                        stridelevels)
                .getNbi();
    }

    /** Does the same to an address in this node's segment. */
    public static void gasnet_gets_nbi_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_gets_nbi_bulk", srcnode, srcaddr, srcstrides, null, dstaddr, dststrides, count, stridelevels)
                .getNbi();
    }
}
