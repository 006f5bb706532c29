package dev.gex.internal.status;

import dev.gex.ClientMXBean;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.wire.ClientContext;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/** A client in the platform's MBean server. This class is loaded only if the runtime has {@code java.management}. */
final class ClientBean implements ClientMXBean {
    private final ClientMonitor monitor;
    private final ClientContext context;

    private ClientBean(ClientMonitor monitor, ClientContext context) {
        this.monitor = monitor;
        this.context = context;
    }

    /** Says whether something in this JVM, such as a metrics agent, has made an MBean server. */
    static boolean hasServer() {
        return !MBeanServerFactory.findMBeanServer(null).isEmpty();
    }

    static void makeServer() {
        ManagementFactory.getPlatformMBeanServer();
    }

    /** Registers a client until it has closed. A refusal is only logged, since the job can run without its metrics. */
    static void publish(String name, ClientMonitor monitor, ClientContext context) {
        ClientState clientState = context.state();
        try {
            ObjectName registered = new ClientBean(monitor, context)
                    .register("dev.gex:type=Client,name=" + quotedIfNeeded(name) + ",rank=" + clientState.rank());
            AtomicBoolean removed = new AtomicBoolean();
            clientState.watch(() -> {
                if (clientState.isClosed() && !removed.getAndSet(true)) {
                    unregister(registered);
                }
            });
        } catch (JMException | SecurityException e) {
            LoggerFactory.getLogger(ClientBean.class)
                    .warn(clientState.message("Gex.init", "JMX has refused the client"), e);
        }
    }

    @Override
    public String getState() {
        return monitor.status().state().name();
    }

    @Override
    public boolean isRunning() {
        return monitor.status().isRunning();
    }

    @Override
    public int getSize() {
        return context.topology().size();
    }

    @Override
    public int getMemberCount() {
        return monitor.status().members().size();
    }

    @Override
    public String getConduit() {
        return monitor.status().conduit();
    }

    @Override
    public boolean isEncrypted() {
        return monitor.status().encrypted();
    }

    @Override
    public String getCause() {
        return monitor.status().cause().map(Throwable::getMessage).orElse("");
    }

    @Override
    public Map<String, Long> getCounters() {
        Map<String, Long> counts = context.counts();
        counts.keySet().removeIf(name -> name.startsWith("to."));
        return counts;
    }

    private static String quotedIfNeeded(String name) {
        return name.matches("[^,=:\"*?]*") ? name : ObjectName.quote(name);
    }

    private ObjectName register(String name) throws JMException {
        for (int instance = 1; ; instance++) {
            try {
                ObjectName unique = new ObjectName(instance == 1 ? name : name + ",instance=" + instance);
                return ManagementFactory.getPlatformMBeanServer()
                        .registerMBean(this, unique)
                        .getObjectName();
            } catch (InstanceAlreadyExistsException taken) {
                // Another job in this JVM has the same name.
            }
        }
    }

    private static void unregister(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException e) {
            // Someone else has removed it.
        }
    }
}
