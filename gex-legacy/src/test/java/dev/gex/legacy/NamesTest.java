package dev.gex.legacy;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NamesTest {
    private static final String COUNTS =
            IntStream.rangeClosed(0, 16).mapToObj(String::valueOf).collect(Collectors.joining(",", "{,", "}"));

    /** With braces as in a shell. */
    private static final List<String> GASNET_1 = List.of(
            "gasnet_{init,attach,exit,mynode,nodes,getenv,set_waitmode,QueryGexObjects}",
            "gasnet_getMax{Local,Global}SegmentSize",
            "gasnet_get{Segment,Node}Info",
            "gasnet_Error{Name,Desc}",
            "gasnet_AM{MaxArgs,MaxMedium,MaxLongRequest,MaxLongReply,Poll,GetMsgSource}",
            "gasnet_AMRequest{Short,Medium,Long,LongAsync}" + COUNTS,
            "gasnet_AMReply{Short,Medium,Long}" + COUNTS,
            "gasnet_{hold,resume}_interrupts",
            "gasnet_hsl_{init,destroy,lock,trylock,unlock}",
            "gasnet_{put,get}{,_nb,_nbi}{,_bulk}",
            "gasnet_{put,get}{v,i,s}{,_nb,_nbi}_bulk",
            "gasnet_memset{,_nb,_nbi}",
            "gasnet_{put,put_nb,put_nbi,get,get_nb}_val",
            "gasnet_wait_syncnb_valget",
            "gasnet_{wait,try}_syncnb{,_all,_some,i_gets,i_puts,i_all}",
            "gasnet_try_syncnb{,_all,_some}_nopoll",
            "gasnett_cond_{wait,signal,broadcast}",
            "gasnet_{begin,end}_nbi_accessregion",
            "gasnet_barrier{,_notify,_wait,_try,_result}",
            "GASNET_{OK,INVALID_HANDLE,PAGESIZE,MAXNODES,ALIGNED_SEGMENTS,CONFIG_STRING,BLOCKUNTIL}",
            "GASNET_ERR_{NOT_INIT,RESOURCE,BAD_ARG,NOT_READY,BARRIER_MISMATCH}",
            "GASNET_BARRIERFLAG_{ANONYMOUS,MISMATCH,UNNAMED}",
            "GASNET_SPEC_VERSION_{MAJOR,MINOR}",
            "GASNET_RELEASE_VERSION_{MAJOR,MINOR,PATCH}",
            "GASNET_VERSION",
            "GASNETI_MAX_THREADS",
            "GASNET_WAIT_{SPIN,BLOCK,SPINBLOCK}",
            "GASNET_HSL_INITIALIZER",
            "SIZEOF_GASNET_REGISTER_VALUE_T");

    @Test
    void oneStaticImportBringsEveryGasnet1NameAndOneMore() {
        List<String> expected = new ArrayList<>(List.of("gasnet_onExit"));
        GASNET_1.stream().flatMap(NamesTest::expand).forEach(expected::add);
        Stream<String> actual = Stream.<Member>concat(
                        Stream.of(Gasnet.class.getMethods()), Stream.of(Gasnet.class.getFields()))
                .filter(member -> Modifier.isStatic(member.getModifiers()))
                .map(Member::getName)
                .distinct();
        assertThat(actual).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void eachReturnCodeHasItsOwnNameAndDescription() throws ReflectiveOperationException {
        List<String> descriptions = new ArrayList<>(List.of(Gasnet.gasnet_ErrorDesc(-5)));
        for (String name : expand(
                        "GASNET_{OK,ERR_NOT_INIT,ERR_RESOURCE,ERR_BAD_ARG,ERR_NOT_READY,ERR_BARRIER_MISMATCH}")
                .toList()) {
            int code = Gasnet.class.getField(name).getInt(null);
            assertThat(Gasnet.gasnet_ErrorName(code)).isEqualTo(name);
            descriptions.add(Gasnet.gasnet_ErrorDesc(code));
        }
        assertThat(descriptions).doesNotHaveDuplicates();
        assertThat(Gasnet.GASNET_OK).isZero();
    }

    @Test
    void theVersionsAreThoseThatClientsCompareWith() {
        assertThat(new int[] {Gasnet.GASNET_VERSION, Gasnet.GASNET_SPEC_VERSION_MINOR})
                .containsExactly(1, 8);
        assertThat(Gasnet.GASNET_RELEASE_VERSION_MAJOR).isGreaterThanOrEqualTo(2019);
    }

    private static Stream<String> expand(String pattern) {
        int open = pattern.indexOf('{');
        int close = pattern.indexOf('}');
        return open < 0
                ? Stream.of(pattern)
                : Stream.of(pattern.substring(open + 1, close).split(",", -1))
                        .flatMap(choice -> expand(pattern.substring(0, open) + choice + pattern.substring(close + 1)));
    }
}
