// Puts a fence after each load, with a pass written in C.
//
//   fence FILE.mir    prints the file after that pass and two built-in ones
//   fence FILE.ll     prints the assembly of a compile that runs the pass
//
// Built with -shared -fPIC, the same source is a plugin for `mirkit opt --load`.

#include <mirkit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char *fence;
  unsigned added;
} FencePass;

static bool fence_loads(void *user_data, MirkitFunction *function, const MirkitContext *context) {
  FencePass *pass = user_data;
  for (MirkitBlock block = 0; (block = mirkit_next_block(function, block));) {
    MirkitInstruction next = mirkit_next_instruction(function, block, 0);
    while (next) {
      const char *opcode = mirkit_instruction_opcode(function, next);
      bool loads = false, ends_block = false;
      if (!mirkit_opcode_has(context, opcode, "may-load", &loads) ||
          !mirkit_opcode_has(context, opcode, "terminator", &ends_block))
        return false;
      next = mirkit_next_instruction(function, block, next);
      if (!loads || ends_block)
        continue;
      if (!mirkit_insert(function, block, next, pass->fence))
        return false;
      pass->added++;
    }
  }
  return true;
}

static bool report(void *user_data) {
  const FencePass *pass = user_data;
  fprintf(stderr, "fences added: %u\n", pass->added);
  return true;
}

static void destroy(void *user_data) {
  FencePass *pass = user_data;
  free(pass->fence);
  free(pass);
}

// Takes `fence<INSTRUCTION>`, and leaves other names to other parsers.
static bool parse(void *user_data, const char *name, const char *parameters, MirkitPass *made) {
  (void)user_data;
  if (strcmp(name, "fence") != 0)
    return true;
  if (!*parameters)
    return mirkit_fail("name an instruction, as in fence<LFENCE>");
  FencePass *pass = calloc(1, sizeof *pass);
  if (!pass)
    return mirkit_fail("out of memory");
  *made = (MirkitPass){.run = fence_loads, .finish = report, .user_data = pass, .destroy = destroy};
  pass->fence = strdup(parameters);
  return pass->fence || mirkit_fail("out of memory");
}

static bool extend(void *user_data, const char *triple, unsigned level,
                   MirkitExtension *extension) {
  (void)user_data, (void)level;
  return strstr(triple, "x86_64") != triple || mirkit_extension_add(extension, "fence<LFENCE>");
}

static bool register_fence(MirkitBuilder *builder) {
  return mirkit_builder_add_parser(builder, parse, NULL, NULL) &&
         mirkit_builder_add_extension(builder, "pre-emit-pass", extend, NULL, NULL);
}

MIRKIT_PLUGIN(register_fence)

static char *edit(const MirkitBuilder *builder, const char *path, const char *text, size_t *size) {
  MirkitModule *module = mirkit_parse(text, *size);
  if (!module)
    return NULL;
  MirkitDiagnostic mistake;
  for (size_t i = 0; mirkit_module_diagnostic(module, i, &mistake); i++)
    fprintf(stderr, "%s:%zu:%zu: %s\n", path, mistake.line, mistake.column, mistake.message);
  const bool ran = mirkit_run(builder, module, "strip-kill-flags,fence<LFENCE>,verify");
  char *result = ran ? mirkit_module_print(module, size) : NULL;
  mirkit_module_free(module);
  return result;
}

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return NULL;
  const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char *text = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length + 1) : NULL;
  if (text)
    *size = fread(text, 1, (size_t)length, file);
  fclose(file);
  return text;
}

int main(int argc, char **argv) {
  size_t size = 0;
  char *text = argc == 2 ? read_file(argv[1], &size) : NULL;
  if (!text) {
    fputs("usage: fence FILE, with a .mir or .ll file that can be read\n", stderr);
    return 2;
  }

  MirkitBuilder *builder = mirkit_builder_new();
  const char *const flags[] = {"-O2", "-relocation-model=pic", NULL};
  const char *suffix = strrchr(argv[1], '.');
  char *result = NULL;
  if (register_fence(builder))
    result = suffix && strcmp(suffix, ".mir") == 0
                 ? edit(builder, argv[1], text, &size)
                 : mirkit_compile(builder, argv[1], text, size, flags, &size);

  const int status = result ? 0 : 1;
  if (result)
    fwrite(result, 1, size, stdout);
  else
    fprintf(stderr, "error: %s\n", mirkit_last_error());
  mirkit_free(result);
  mirkit_builder_free(builder);
  free(text);
  return status;
}
