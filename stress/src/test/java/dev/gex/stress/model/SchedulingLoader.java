package dev.gex.stress.model;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Loads a second copy of the core and the tests, whose clock, parks and synchronizing accesses go through the
 * {@link Scheduler}. The core so needs no hook.
 */
final class SchedulingLoader extends ClassLoader {
    private static final String SCHEDULER = Type.getInternalName(Scheduler.class);
    private static final String BUFFERS = Type.getInternalName(StoreBuffers.class);
    private static final String WORDS = Type.getInternalName(Words.class);
    private static final String RAW = "dev/gex/internal/memory/Raw";

    SchedulingLoader() {
        super(SchedulingLoader.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("dev.gex.") || name.startsWith(getClass().getPackageName())) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream original = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            ClassVisitor rewriter = new ClassVisitor(Opcodes.ASM9, writer) {
                @Override
                public MethodVisitor visitMethod(
                        int access, String method, String type, String generic, String[] fails) {
                    return new Rewriter(super.visitMethod(access, method, type, generic, fails), name, method, access);
                }
            };
            new ClassReader(original).accept(rewriter, 0);
            return defineClass(name, writer.toByteArray(), 0, writer.toByteArray().length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static boolean isVolatile(String owner, String name) {
        try {
            Class<?> type = Class.forName(owner.replace('/', '.'), false, SchedulingLoader.class.getClassLoader());
            for (; type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (field.getName().equals(name)) {
                        return Modifier.isVolatile(field.getModifiers());
                    }
                }
            }
            return false;
        } catch (ClassNotFoundException e) {
            throw new LinkageError(owner, e);
        }
    }

    private static final class Rewriter extends MethodVisitor {
        private final boolean inRaw;
        private final boolean mayStall;
        private int site;

        Rewriter(MethodVisitor next, String owner, String method, int access) {
            super(Opcodes.ASM9, next);
            this.inRaw = owner.replace('.', '/').equals(RAW);
            this.mayStall = !inRaw && !Modifier.isSynchronized(access) && !method.equals("<clinit>");
            this.site = (owner + method).hashCode();
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String type) {
            if (isVolatile(owner, name)) {
                pass(opcode == Opcodes.PUTFIELD);
            }
            super.visitFieldInsn(opcode, owner, name, type);
        }

        @Override
        public void visitInsn(int opcode) {
            super.visitInsn(opcode);
            if (opcode == Opcodes.MONITORENTER || opcode == Opcodes.MONITOREXIT) {
                super.visitInsn(opcode == Opcodes.MONITORENTER ? Opcodes.ICONST_1 : Opcodes.ICONST_M1);
                call(SCHEDULER, "countMonitors", "(I)V");
            }
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean onInterface) {
            switch (owner.substring(owner.lastIndexOf('/') + 1) + "." + name) {
                case "System.nanoTime", "Thread.onSpinWait" -> call(SCHEDULER, name, type);
                case "Thread.yield" -> call(SCHEDULER, "yieldCore", type);
                case "ReentrantLock.lock" -> call(SCHEDULER, name, "(L" + owner + ";)V");
                case "LockSupport.park", "LockSupport.parkNanos", "LockSupport.unpark" -> {
                    pass(true);
                    call(SCHEDULER, name, type);
                }
                case "VarHandle.fullFence" -> pass(true);
                default -> {
                    // The cleaner's thread frees memory at any moment, and would take the turn of whichever thread
                    // runs.
                    if (owner.equals(RAW) && !name.equals("free")) {
                        pass(false);
                    } else if (isAtomic(opcode, owner)) {
                        pass(!name.matches("get(Acquire|Volatile|Opaque|Plain)?"));
                    }
                    super.visitMethodInsn(
                            opcode, inRaw && owner.equals(WORDS) ? BUFFERS : owner, name, type, onInterface);
                }
            }
        }

        private static boolean isAtomic(int opcode, String owner) {
            return opcode == Opcodes.INVOKEVIRTUAL
                    && (owner.startsWith("java/util/concurrent/atomic/") || owner.equals("java/lang/invoke/VarHandle"));
        }

        /** Stores to the heap are not buffered, so one that synchronizes has to wait for those that are. */
        private void pass(boolean stores) {
            if (mayStall) {
                site = 31 * site + 1;
                super.visitLdcInsn(site);
                call(SCHEDULER, "pass", "(I)V");
            }
            if (stores) {
                call(BUFFERS, "fence", "()V");
            }
        }

        private void call(String owner, String name, String type) {
            super.visitMethodInsn(Opcodes.INVOKESTATIC, owner, name, type, false);
        }
    }
}
