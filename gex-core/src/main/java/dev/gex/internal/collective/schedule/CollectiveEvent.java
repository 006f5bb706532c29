package dev.gex.internal.collective.schedule;

import dev.gex.internal.group.Group;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** The flight recorder's event for one collective. Callers hold it as an {@code Object}, so as not to load this class. */
@Name("dev.gex.Collective")
@Label("Collective")
@Category("Gex")
@Description("A collective on one member, from its start to its completion")
@StackTrace(false)
final class CollectiveEvent extends Event {
    private static final EventType TYPE = EventType.getEventType(CollectiveEvent.class);

    @Label("Operation")
    String operation = "";

    @Label("Job Rank")
    int rank;

    @Label("Team")
    @Description("The same on every member; 0 for the world")
    long team;

    @Label("Team Size")
    int teamSize;

    @Label("Root")
    @Description("A rank in the team, or -1")
    int root;

    @Label("Size")
    @Description("One member's block, or 0 if sizes vary")
    @DataAmount
    long bytes;

    @Label("Failed")
    boolean failed;

    static boolean isWanted() {
        return TYPE.isEnabled();
    }

    static Object start() {
        CollectiveEvent event = new CollectiveEvent();
        event.begin();
        return event;
    }

    static void finish(Object started, String call, Signature signature, Group group, int jobRank, boolean failed) {
        CollectiveEvent event = (CollectiveEvent) started;
        boolean exchange = signature.kind() == CollectiveKind.EXCHANGE;
        event.operation = call;
        event.rank = jobRank;
        event.team = group.id();
        event.teamSize = group.size();
        event.root = exchange ? Signature.NO_ROOT : signature.root();
        event.bytes = exchange ? 0 : signature.size();
        event.failed = failed;
        event.commit();
    }
}
