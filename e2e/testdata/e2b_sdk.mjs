// Drives the engine with E2B's unmodified SDKs. Its only settings are the variables of `agentbox engine env`.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import * as e2b from 'e2b'
import { Sandbox as Interpreter } from '@e2b/code-interpreter'

const { Sandbox } = e2b
const box = await Sandbox.create({ envs: { MODE: 'test' }, metadata: { job: 'a b&c=ü' } })
const other = await Interpreter.create({ allowInternetAccess: false })
const { commands, files, pty } = box
const output = async (command, options) => (await commands.run(command, options)).stdout
const ids = async (pages) => (await pages.nextItems()).map((info) => info.sandboxId)
after(() => Promise.all([box.kill(), other.kill()]))

async function until(done) {
  for (let tries = 0; !(await done()); tries++) {
    assert.ok(tries < 600, `never true: ${done}`)
    await sleep(50)
  }
}

test('list, in pages and filtered', async () => {
  const pages = Sandbox.list({ limit: 1 })
  assert.deepEqual([await ids(pages), pages.hasNext], [[other.sandboxId], true])
  assert.deepEqual([await ids(pages), pages.hasNext], [[box.sandboxId], false])
  assert.deepEqual(await ids(Sandbox.list({ query: { metadata: { job: 'a b&c=ü' } } })), [box.sandboxId])
})

test('timeout, which connect never shortens', async () => {
  await box.setTimeout(3_600_000)
  await Sandbox.connect(box.sandboxId)
  assert.ok((await box.getInfo()).endAt - Date.now() > 3_000_000)
  assert.ok((await box.getMetrics())[0].memTotal > 0)
})

test('commands', async () => {
  assert.equal(await output('echo $MODE $MORE $PWD $(whoami)', { envs: { MORE: 'é' }, cwd: '/tmp', user: 'user' }), 'test é /tmp user\n')
  await output('command -v go && command -v cargo && command -v node && command -v python')
  assert.equal(await output('cat'), '')
  assert.equal((await output('yes | head -c 3000000')).length, 3_000_000)
  await assert.rejects(commands.run('echo no >&2; exit 3'), (error) => error instanceof e2b.CommandExitError && error.exitCode === 3 && error.stderr === 'no\n')
  await assert.rejects(commands.run('true', { cwd: '/absent' }), e2b.InvalidArgumentError)
  await assert.rejects(commands.run('sleep 600', { timeoutMs: 300 }), e2b.TimeoutError)
  await until(async () => (await commands.list()).length === 0)
})

test('a background command takes input, and outlives its client and the engine', async () => {
  const first = await commands.run('cat', { background: true, stdin: true })
  await first.disconnect()
  execFileSync('sh', ['-ec', 'agentbox engine stop; agentbox engine env'], { stdio: 'pipe' })
  await until(() => box.isRunning().catch(() => false))
  assert.deepEqual((await commands.list()).map((process) => [process.pid, process.args.at(-1)]), [[first.pid, 'cat']])
  const again = await commands.connect(first.pid)
  await commands.sendStdin(first.pid, 'typed')
  await commands.closeStdin(first.pid)
  assert.equal((await again.wait()).stdout, 'typed')
})

test('kill a command', async () => {
  const sleeper = await commands.run('sleep 600', { background: true })
  assert.equal(await sleeper.kill(), true)
  await assert.rejects(sleeper.wait(), e2b.CommandExitError)
  assert.equal(await commands.kill(sleeper.pid), false)
  await assert.rejects(commands.connect(sleeper.pid), e2b.NotFoundError)
})

test('terminal', async () => {
  let screen = ''
  const shell = await pty.create({ cols: 80, rows: 24, onData: (data) => (screen += Buffer.from(data)) })
  await pty.resize(shell.pid, { cols: 101, rows: 33 })
  await pty.sendInput(shell.pid, Buffer.from('stty size; exit\n'))
  assert.equal((await shell.wait()).exitCode, 0)
  assert.match(screen, /33 101/)
})

test('files', async () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, i) => i)
  const written = await files.write([{ path: 'src/a/ü 1.txt', data: 'one' }, { path: '/home/user/src/bytes', data: bytes.buffer }])
  assert.deepEqual(written.map((file) => file.path), ['/home/user/src/a/ü 1.txt', '/home/user/src/bytes'])
  assert.deepEqual(await files.read('src/bytes', { format: 'bytes' }), bytes)
  await files.write('src/packed', 'x'.repeat(100_000), { gzip: true })
  await files.write('src/empty', '')
  assert.equal(await files.read('src/empty'), '')
  assert.equal((await files.rename('src/packed', 'src/moved')).size, 100_000)
  assert.deepEqual([await files.makeDir('src/b'), await files.makeDir('src/b')], [true, false])
  const listed = (await files.list('src', { depth: 2 })).map((entry) => `${entry.name}:${entry.type}`)
  assert.deepEqual(listed, ['a:dir', 'ü 1.txt:file', 'b:dir', 'bytes:file', 'empty:file', 'moved:file'])
  await files.remove('src')
  assert.equal(await files.exists('src'), false)
  await assert.rejects(files.read('src/bytes'), e2b.FileNotFoundError)
  await assert.rejects(files.read('/tmp'), e2b.InvalidArgumentError)
  await assert.rejects(files.write('/etc/mine', 'x', { user: 'user' }), /permission denied/)
})

test('watch, as a stream and by polling', async () => {
  const call = async (method, body) => {
    const headers = { 'E2b-Sandbox-Id': box.sandboxId, 'X-Access-Token': box.envdAccessToken }
    return (await fetch(`${process.env.E2B_SANDBOX_URL}/filesystem.Filesystem/${method}`, { method: 'POST', headers, body: JSON.stringify(body) })).json()
  }
  await files.makeDir('watched/deep')
  const seen = []
  const watch = await files.watchDir('watched', (event) => seen.push(`${event.type} ${event.name}`), { recursive: true })
  const watcher = await call('CreateWatcher', { path: 'watched/deep' })
  await files.write('watched/deep/new', 'x')
  await until(() => seen.includes('create deep/new') && seen.includes('write deep/new'))
  await until(async () => (await call('GetWatcherEvents', watcher)).events.some((event) => event.name === 'new'))
  await watch.stop()
  await call('RemoveWatcher', watcher)
  assert.equal((await call('GetWatcherEvents', watcher)).code, 'not_found')
  await assert.rejects(files.watchDir('absent', () => {}), e2b.FileNotFoundError)
})

test('a signed URL is for one file, one direction and a time', async () => {
  const body = new FormData()
  body.append('file', new Blob(['signed']), 'ignored')
  assert.equal((await fetch(await box.uploadUrl('signed.txt'), { method: 'POST', body })).status, 200)
  const url = await box.downloadUrl('signed.txt', { useSignatureExpiration: 600 })
  assert.equal(await (await fetch(url)).text(), 'signed')
  assert.equal((await fetch(url.replace('signed.txt', 'other.txt'))).status, 401)
  assert.equal((await fetch(url, { method: 'POST', body })).status, 401)
  assert.equal((await fetch(await box.downloadUrl('signed.txt', { useSignatureExpiration: -5 }))).status, 401)
})

test('code keeps its state in contexts', async () => {
  await other.runCode('x = 20')
  const sum = await other.runCode('print("é" * 100000); x + 22')
  assert.deepEqual([sum.text, sum.logs.stdout.join('')], ['42', `${'é'.repeat(100_000)}\n`])
  const context = await other.createCodeContext()
  const { error } = await other.runCode('x', { context })
  assert.deepEqual([error.name, error.value], ['NameError', "name 'x' is not defined"])
  await other.removeCodeContext(context)
  // After an error the SDK leaves its request timer running, which would hold this script for a minute.
  await assert.rejects(other.runCode('1', { context, requestTimeoutMs: 0 }), e2b.NotFoundError)
})

test('refusals', async () => {
  await assert.rejects(Sandbox.create({ apiKey: 'e2b_00' }), e2b.AuthenticationError)
  await assert.rejects(Sandbox.connect('absent'), e2b.SandboxNotFoundError)
  await assert.rejects(Sandbox.create({ network: { denyOut: ['0.0.0.0/0'] } }), /does not support network rules/)
  const headers = { 'E2b-Sandbox-Id': other.sandboxId, 'X-Access-Token': box.envdAccessToken }
  assert.equal((await fetch(`${process.env.E2B_SANDBOX_URL}/health`, { headers })).status, 401)
})

test('pause, resume and kill', async () => {
  assert.deepEqual([await box.pause(), await box.pause(), await box.isRunning()], [true, false, false])
  assert.deepEqual(await ids(Sandbox.list({ query: { state: ['paused'] } })), [box.sandboxId])
  assert.equal(await (await Sandbox.connect(box.sandboxId)).files.read('signed.txt'), 'signed')
  assert.deepEqual([await box.kill(), await box.kill(), await box.isRunning()], [true, false, false])
  await assert.rejects(commands.run('true'), e2b.SandboxNotFoundError)
})
