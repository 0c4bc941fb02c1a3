//! The language server: the protocol's loop. Each feature has a file of its own.

mod complete;
mod diagnostics;
mod document;
mod format;
mod hover;
mod mentions;
mod navigate;
mod outline;
mod rename;
mod tokens;

use std::collections::BTreeSet;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{self as lsp, OneOf};
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::model::LlvmVersion;
use crate::target::Formatters;
use crate::target::tables::TableSet;
use document::{Buffer, Document};

/// What the command line says about every file.
pub(crate) struct Settings {
    pub target: Option<String>,
    pub llvm: Option<LlvmVersion>,
    pub tables: TableSet,
    pub formatters: Formatters,
}

type Error = Box<dyn std::error::Error>;

/// Serves an editor on the standard streams. Returns whether it said `shutdown` before it left.
pub(crate) fn serve(settings: &Settings) -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let (buffers, unchecked) = Default::default();
    let ending = Server { connection, settings, buffers, unchecked }.run();
    match ending {
        // The reader's thread may still be waiting for input.
        Err(error) if !is_disconnection(&error) => Err(error),
        ending => threads.join().map_err(Error::from).map(|()| ending.unwrap_or(false)),
    }
}

fn is_disconnection(error: &Error) -> bool {
    error.downcast_ref().is_some_and(lsp_server::ProtocolError::channel_is_disconnected)
}

fn capabilities() -> lsp::ServerCapabilities {
    let rename = lsp::RenameOptions {
        prepare_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(lsp::TextDocumentSyncKind::INCREMENTAL.into()),
        code_action_provider: Some(true.into()),
        completion_provider: Some(complete::options()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(rename)),
        semantic_tokens_provider: Some(tokens::options().into()),
        ..Default::default()
    }
}

struct Server<'a> {
    connection: Connection,
    settings: &'a Settings,
    /// The open files, by URI.
    buffers: FxHashMap<String, Buffer<'a>>,
    /// Those that have changed since their diagnostics were sent.
    unchecked: BTreeSet<String>,
}

impl<'a> Server<'a> {
    fn run(mut self) -> Result<bool, Error> {
        let (id, _) = self.connection.initialize_start()?;
        let about = json!({ "name": "mirkit", "version": env!("CARGO_PKG_VERSION") });
        let answer = json!({ "capabilities": capabilities(), "serverInfo": about });
        self.connection.initialize_finish(id, answer)?;

        let mut is_shut_down = false;
        while let Some(message) = self.next_message() {
            match message {
                Message::Notification(it) if it.method == notification::Exit::METHOD => break,
                Message::Notification(it) => self.hear(it),
                Message::Request(it) if is_shut_down => {
                    self.send(refusal(it, ErrorCode::InvalidRequest, "the server has shut down"));
                }
                Message::Request(it) => {
                    is_shut_down = it.method == request::Shutdown::METHOD;
                    self.publish_diagnostics();
                    self.send(self.answer(it));
                }
                Message::Response(_) => {}
            }
        }
        Ok(is_shut_down)
    }

    /// Checks files only once no edit is waiting, so that a burst of typing costs one check.
    fn next_message(&mut self) -> Option<Message> {
        self.connection.receiver.try_recv().ok().or_else(|| {
            self.publish_diagnostics();
            self.connection.receiver.recv().ok()
        })
    }

    fn send(&self, message: impl Into<Message>) {
        // This fails only once the editor is gone, and then its input ends too.
        let _ = self.connection.sender.send(message.into());
    }

    fn notify<N: notification::Notification>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    fn publish_diagnostics(&mut self) {
        for uri in std::mem::take(&mut self.unchecked) {
            if let Some(buffer) = self.buffers.get(&uri) {
                self.notify::<notification::PublishDiagnostics>(lsp::PublishDiagnosticsParams {
                    uri: buffer.uri.clone(),
                    diagnostics: diagnostics::all(buffer.document()),
                    version: Some(buffer.version),
                });
            }
        }
    }

    fn hear(&mut self, Notification { method, params }: Notification) {
        let heard = match &*method {
            notification::DidOpenTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.open(params))
            }
            notification::DidChangeTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.change(params))
            }
            notification::DidCloseTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.close(params))
            }
            _ => Ok(()),
        };
        if let Err(error) = heard {
            let (typ, message) =
                (lsp::MessageType::ERROR, format!("cannot read {method}: {error}"));
            self.notify::<notification::LogMessage>(lsp::LogMessageParams { typ, message });
        }
    }

    fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.as_str().to_owned();
        self.unchecked.insert(uri.clone());
        self.buffers.insert(uri, Buffer::new(params.text_document, self.settings));
    }

    fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.uri.as_str();
        if let Some(buffer) = self.buffers.get_mut(uri) {
            buffer.change(params.text_document.version, params.content_changes);
            self.unchecked.insert(uri.to_owned());
        }
    }

    fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        self.buffers.remove(uri.as_str());
        let none = lsp::PublishDiagnosticsParams::new(uri, Vec::new(), None);
        self.notify::<notification::PublishDiagnostics>(none);
    }

    fn answer(&self, request: Request) -> Response {
        macro_rules! dispatch {
            ($($kind:ident => $handler:expr,)*) => {
                match &*request.method {
                    $(request::$kind::METHOD => self.handle::<request::$kind>(request, $handler),)*
                    request::Shutdown::METHOD => Response::new_ok(request.id, ()),
                    _ => refusal(request, ErrorCode::MethodNotFound, "mirkit has no such method"),
                }
            };
        }
        dispatch! {
            CodeActionRequest => |it, params| Ok(Some(diagnostics::fixes(it, &params))),
            Completion => |it, params| Ok(complete::at(it, params.text_document_position.position)),
            DocumentHighlightRequest => |it, params| Ok(navigate::highlights(it, &params)),
            DocumentSymbolRequest => |it, _| Ok(Some(outline::symbols(it).into())),
            Formatting => |it, _| Ok(format::edits(it)),
            GotoDefinition => |it, params| Ok(navigate::definition(it, &params)),
            HoverRequest => |it, params| Ok(hover::at(it, &params)),
            PrepareRenameRequest => |it, params| Ok(rename::prepare(it, params.position)),
            References => |it, params| Ok(navigate::references(it, &params)),
            Rename => |it, params| rename::rename(it, &params).map(Some),
            SemanticTokensFullRequest => |it, _| Ok(Some(tokens::within(it, None).into())),
            SemanticTokensRangeRequest => |it, params| {
                Ok(Some(tokens::within(it, Some(params.range)).into()))
            },
        }
    }

    fn handle<R: request::Request>(
        &self,
        request: Request,
        handler: fn(&Document<'a>, R::Params) -> Result<R::Result, String>,
    ) -> Response {
        let uri = request.params["textDocument"]["uri"].as_str().unwrap_or_default();
        let (buffer, params) =
            match (self.buffers.get(uri), serde::Deserialize::deserialize(&request.params)) {
                (Some(buffer), Ok(params)) => (buffer, params),
                (_, Err(error)) => return refusal(request, ErrorCode::InvalidParams, error),
                (None, _) => {
                    return refusal(request, ErrorCode::InvalidParams, "that file is not open");
                }
            };
        match handler(buffer.document(), params) {
            Ok(result) => Response::new_ok(request.id, result),
            Err(why) => refusal(request, ErrorCode::RequestFailed, why),
        }
    }
}

fn refusal(request: Request, code: ErrorCode, why: impl ToString) -> Response {
    Response::new_err(request.id, code as i32, why.to_string())
}
