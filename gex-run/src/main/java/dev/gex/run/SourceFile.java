package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** A program of one source file, compiled in memory. Its main class is the first that declares a main method. */
record SourceFile(String mainClass, Map<String, byte[]> classes) {
    static SourceFile compile(Path file, ClassPath classPath, List<String> usersOptions) {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(diagnostics, null, UTF_8)) {
            files.setLocation(StandardLocation.SOURCE_PATH, List.of());
            InMemory output = new InMemory(files);
            List<String> options = new ArrayList<>(List.of("-g", "-proc:none", "-classpath", classPath.text()));
            options.addAll(usersOptions);
            JavacTask task = (JavacTask)
                    compiler.getTask(null, output, diagnostics, options, null, files.getJavaFileObjects(file));
            CompilationUnitTree unit = task.parse().iterator().next();
            // Read now, because generating code empties the trees.
            String mainClass = mainClassOf(unit);
            refuseErrors(file, diagnostics);
            task.generate();
            refuseErrors(file, diagnostics);
            if (mainClass.isEmpty()) {
                throw new UsageException("no top-level class in " + file + " has a main method");
            }
            return new SourceFile(mainClass, output.classes);
        } catch (IOException e) {
            throw new UsageException("cannot read " + file + ": " + e.getMessage());
        } catch (IllegalArgumentException e) {
            throw new UsageException("cannot compile %s with %s: %s".formatted(file, usersOptions, e.getMessage()));
        }
    }

    private static String mainClassOf(CompilationUnitTree unit) {
        for (Tree declaration : unit.getTypeDecls()) {
            if (declaration instanceof ClassTree type
                    && type.getMembers().stream().anyMatch(SourceFile::isMain)) {
                return (unit.getPackageName() == null ? "" : unit.getPackageName() + ".") + type.getSimpleName();
            }
        }
        return "";
    }

    private static boolean isMain(Tree member) {
        return member instanceof MethodTree method && method.getName().contentEquals("main");
    }

    private static void refuseErrors(Path file, DiagnosticCollector<JavaFileObject> diagnostics) {
        List<String> errors = diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .map(Object::toString)
                .toList();
        if (!errors.isEmpty()) {
            throw new UsageException(file + " does not compile\n" + String.join("\n", errors));
        }
    }

    private static final class InMemory extends ForwardingJavaFileManager<StandardJavaFileManager> {
        final Map<String, byte[]> classes = new HashMap<>();

        InMemory(StandardJavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:///class"), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream() {
                        @Override
                        public void close() {
                            classes.put(name, toByteArray());
                        }
                    };
                }
            };
        }
    }
}
